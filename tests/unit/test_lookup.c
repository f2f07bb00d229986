/* The plain variant of a figure. */
#include "support/healthy.h"

static Measurement *add(Report *report, FigureId id, double value, const char *params)
{
    Measurement *measurement = report_measure(report, id, 0, value);
    plant(measurement->params, params);
    return measurement;
}

TEST(the_plainest_variant_is_found_wherever_it_stands)
{
    AUTO_REPORT Report *report = bare_check("NVIDIA L4", "{}");
    add(report, FIGURE_HOST_TO_DEVICE, 1, "{'numa': 'far'}");
    assert_null(report_find(report, FIGURE_HOST_TO_DEVICE, 0));
    const char *const ever_plainer[] = {"{'source': 'a', 'engine': 'kernel'}",
                                        "{'source': 'a', 'engine': 'copy'}", "{}"};
    for (size_t i = 0; i < COUNT_OF(ever_plainer); i++) {
        const Measurement *added = add(report, FIGURE_HOST_TO_DEVICE, 2, ever_plainer[i]);
        assert_ptr_equal(report_find(report, FIGURE_HOST_TO_DEVICE, 0), added);
    }
}

TEST(a_kernel_copy_is_plain_only_within_the_card)
{
    AUTO_REPORT Report *report = bare_check("NVIDIA L4", "{}");
    assert_true(measurement_is_plain(add(report, FIGURE_MEMORY_COPY, 1, "{'engine': 'kernel'}")));
    assert_false(
        measurement_is_plain(add(report, FIGURE_HOST_TO_DEVICE, 1, "{'engine': 'kernel'}")));
    assert_false(measurement_is_plain(add(report, FIGURE_MEMORY_COPY, 1, "{'novel': 'param'}")));
    assert_false(measurement_is_plain(add(report, FIGURE_MEMORY_COPY, NAN, "{}")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plainest_variant_is_found_wherever_it_stands),
        cmocka_unit_test(a_kernel_copy_is_plain_only_within_the_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
