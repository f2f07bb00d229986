/* The probes' checks must be able to fail. The kernels run on PoCL, and their results are spoilt.
 */
#include "device/backend.h"
#include "source/probe/arithmetic.h"
#include "source/probe/pattern.h"
#include "support/unit.h"

#include <stdlib.h>

static ProbeRun run;

static int open_cpu(__attribute__((unused)) void **state)
{
    if (setenv("OCL_ICD_VENDORS", "pocl.icd", 1) != 0)
        return -1;
    run.report = report_new(NULL);
    opencl_backend.discover(run.report, &(Trouble){0});
    if (run.report->devices.count == 0)
        return -1;
    run.gpu = gpu_open(&opencl_backend, 0, run.report->devices.items[0]->facts);
    return gpu_ok(run.gpu) ? 0 : -1;
}

static IncidentKind last_incident(void)
{
    assert_true(run.report->incidents.count > 0);
    return run.report->incidents.items[run.report->incidents.count - 1]->kind;
}

TEST(one_flipped_bit_in_memory_is_wrong_data)
{
    Buffer buffer = gpu_allocate(run.gpu, MIB), counter = pattern_counter(run.gpu);
    pattern_fill(&run, buffer, 5);
    assert_true(pattern_verify(&run, buffer, 5, counter, FIGURE_MEMORY_READ));

    unsigned char byte = 0;
    gpu_read(run.gpu, &byte, buffer, 123457, 1);
    byte ^= 0x10;
    gpu_write(run.gpu, buffer, 123457, &byte, 1);
    assert_false(pattern_verify(&run, buffer, 5, counter, FIGURE_MEMORY_READ));
    assert_int_equal(last_incident(), INCIDENT_WRONG_DATA);
}

TEST(stale_data_does_not_pass_for_new)
{
    Buffer buffer = gpu_allocate(run.gpu, MIB), counter = pattern_counter(run.gpu);
    pattern_fill(&run, buffer, 5);
    assert_false(pattern_verify(&run, buffer, 6, counter, FIGURE_MEMORY_READ));
}

TEST(one_wrong_sum_is_wrong_data)
{
    Arithmetic load;
    arithmetic_prepare(&run, ARITHMETIC_FP32, &load);
    assert_true(arithmetic_verify(&run, &load));

    float sum = 0;
    size_t last = load.sums.bytes - sizeof sum;
    gpu_read(run.gpu, &sum, load.sums, last, sizeof sum);
    sum = nextafterf(sum, INFINITY);
    gpu_write(run.gpu, load.sums, last, &sum, sizeof sum);
    assert_false(arithmetic_verify(&run, &load));
    assert_int_equal(last_incident(), INCIDENT_WRONG_DATA);
}

TEST(work_that_was_skipped_is_wrong_data)
{
    Arithmetic load;
    arithmetic_prepare(&run, ARITHMETIC_FP64, &load);
    load.rounds = 100;
    gpu_launch(run.gpu, &load.launch);
    assert_true(arithmetic_verify(&run, &load));
    load.rounds = 110;
    assert_false(arithmetic_verify(&run, &load));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_flipped_bit_in_memory_is_wrong_data),
        cmocka_unit_test(stale_data_does_not_pass_for_new),
        cmocka_unit_test(one_wrong_sum_is_wrong_data),
        cmocka_unit_test(work_that_was_skipped_is_wrong_data),
    };
    return cmocka_run_group_tests(tests, open_cpu, NULL);
}
