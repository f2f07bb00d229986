/* Sentences and the figures that they keep. */
#include "model/diagnosis.h"
#include "support/unit.h"

TEST(conversions_read_as_in_printf)
{
    Diagnosis diagnosis = {0};
    const Finding *finding = diagnosis_find(&diagnosis, CAUSE_SLOW_MEMORY, SEVERITY_NOTE, 0,
                                            "%c %zu %lld %.*s %d%% %g %s", 'x', (size_t)7,
                                            1LL << 40, 2, "abc", -3, 0.5, "a\tb\033");
    assert_string_equal(finding->summary, "x 7 1099511627776 ab -3% 0.5 a b?");
    diagnosis_clear(&diagnosis);
}

TEST(only_numbers_before_a_unit_of_measure_are_quantities)
{
    Diagnosis diagnosis = {0};
    Finding *finding = diagnosis_find(&diagnosis, CAUSE_SLOW_MEMORY, SEVERITY_NOTE, 0,
                                      "x%d at %.0f W gives %#g %s", 8, 300.0, 3352.4, "GB/s");
    finding_evidence(finding, "%s lost %#e.", "12% of it", 0.0038);
    assert_string_equal(finding->summary, "x8 at 300 W gives 3,352 GB/s");
    assert_string_equal(finding->evidence.items[0], "12% of it lost 3.80 ms.");
    assert_int_equal(finding->quantities.count, 2);
    const Quantity *rate = &finding->quantities.items[0], *time = &finding->quantities.items[1];
    assert_true(rate->sentence == IN_SUMMARY && rate->value == 3352.4);
    assert_true(rate->start == 18 && rate->length == 5);
    assert_true(time->sentence == 0 && time->value == 0.0038);
    assert_true(time->start == 15 && time->length == 4);
    diagnosis_clear(&diagnosis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_read_as_in_printf),
        cmocka_unit_test(only_numbers_before_a_unit_of_measure_are_quantities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
