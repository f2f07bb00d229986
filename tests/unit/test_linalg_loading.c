/* The environment holds stand-ins for cuBLAS 11 and 13, and for a version 12 that does not start.
 */
#include "base/file.h"
#include "device/linalg_api.h"
#include "support/unit.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

static int major_version_for(int capability_major, int capability_minor)
{
    if (access("/dev/nvidiactl", F_OK) == 0)
        skip(); /* the system's own copy would start, and comes first */
    AUTO_FREE char *program = file_own_executable();
    AUTO_FREE char *environment = text_format("%s/linalg", dirname(program));
    assert_int_equal(setenv("VIRTUAL_ENV", environment, 1), 0);

    json_auto_t *card = json_pack("{sisi}", fact_catalog[FACT_CC_MAJOR].name, capability_major,
                                  fact_catalog[FACT_CC_MINOR].name, capability_minor);
    Cublas cublas = {0};
    Error error = {0};
    int version = 0;
    assert_true(cublas_start(&cublas, card, &error));
    assert_int_equal(cublas.version(cublas.handle, &version), 0);
    return version / 10000;
}

TEST(the_newest_copy_that_pip_installed_is_taken)
{
    assert_int_equal(major_version_for(7, 5), 13);
}

TEST(a_volta_passes_over_versions_that_cannot_serve_it)
{
    assert_int_equal(major_version_for(7, 0), 11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_copy_that_pip_installed_is_taken),
        cmocka_unit_test(a_volta_passes_over_versions_that_cannot_serve_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
