/* The simulator's guard against figures that no probe would record. */
#include "support/live.h"
#include "support/unit.h"

static bool may_record(ProbeId probe, FigureId figure, Error *error)
{
    AUTO_REPORT Report *report = report_new(NULL);
    report_measure(report, figure, 0, 1);
    return live_report(report, probe, error);
}

TEST(a_probe_may_record_only_its_own_figures)
{
    Error error = {0};
    assert_true(may_record(PROBE_BANDWIDTH, FIGURE_MEMORY_COPY, &error));
    assert_false(may_record(PROBE_COMPUTE, FIGURE_MEMORY_COPY, &error));
    assert_mentions(error.message, "memory.copy");
}

TEST(a_request_that_is_no_probe_may_record_none)
{
    assert_false(may_record(PROBE_NONE, FIGURE_RUN_CLOCK, &(Error){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probe_may_record_only_its_own_figures),
        cmocka_unit_test(a_request_that_is_no_probe_may_record_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
