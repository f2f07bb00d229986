#include "model/cache_levels.h"
#include "support/unit.h"

#define KIB 1024.0
#define RUNS 300

typedef double Shape(double x);

/* About normal, and the same in every run of the test. */
static double noise(uint64_t *state)
{
    double sum = -6;
    for (int i = 0; i < 12; i++) {
        *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
        sum += (double)(*state >> 11) * 0x1p-53;
    }
    return sum;
}

/* From 4 KiB to 1 GiB, four points a doubling. */
static Measurement *sampled(Report *report, Shape *shape, double deviation, uint64_t state)
{
    Measurement *curve = report_measure(report, FIGURE_LATENCY_CURVE, 0, NAN);
    for (int step = 48; step <= 120; step++) {
        double x = exp2(step / 4.0);
        measurement_add_point(curve, x, shape(x) * exp(deviation * noise(&state)));
    }
    return curve;
}

static double flat(__attribute__((unused)) double x)
{
    return 100;
}

static double stairs(double x)
{
    return x <= 128 * KIB ? 20 : x <= 6 * MIB ? 140 : 310;
}

static double falling_stairs(double x)
{
    return 1e5 / stairs(x);
}

static double without_l1(double x)
{
    return x <= 1.5 * MIB ? 200 : 400;
}

static double exponent;
static double slope(double x)
{
    return pow(x, exponent);
}

static Facts *nvidia(double l2_bytes)
{
    return json_pack("{sisf}", fact_catalog[FACT_CC_MAJOR].name, 7,
                     fact_catalog[FACT_L2_BYTES].name, l2_bytes);
}

TEST(a_staircase_gives_its_steps_with_and_without_noise)
{
    for (uint64_t run = 0; run < RUNS; run++) {
        AUTO_REPORT Report *report = report_new("bench");
        Plateaus found = curve_plateaus(sampled(report, stairs, run ? 0.04 : 0, run), CURVE_RISES);
        assert_int_equal(found.count, 3);
        assert_near(found.items[0].y, 20, 1.2);
        assert_near(found.items[1].y, 140, 8);
        assert_near(found.items[2].y, 310, 18);
        assert_near(found.items[0].step, 140 * KIB, 12 * KIB);
        assert_near(found.items[1].step, 6.2 * MIB, 0.6 * MIB);
        assert_false(known(found.items[2].step));
    }
}

TEST(a_falling_staircase_is_read_alike)
{
    AUTO_REPORT Report *report = report_new("bench");
    Plateaus found = curve_plateaus(sampled(report, falling_stairs, 0.01, 1), CURVE_FALLS);
    assert_int_equal(found.count, 3);
    assert_near(found.items[0].y, 5000, 100);
    assert_near(found.items[1].step, 6.2 * MIB, 0.6 * MIB);
}

TEST(a_flat_curve_has_no_step_however_noisy)
{
    static const double deviations[] = {0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3};
    for (size_t i = 0; i < COUNT_OF(deviations); i++)
        for (uint64_t run = 0; run < RUNS; run++) {
            AUTO_REPORT Report *report = report_new("bench");
            Measurement *curve = sampled(report, flat, deviations[i], run);
            assert_in_range(curve_plateaus(curve, CURVE_RISES).count, 0, 1);
        }
}

TEST(a_slope_has_no_step)
{
    static const double exponents[] = {0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1};
    for (size_t i = 0; i < COUNT_OF(exponents); i++)
        for (uint64_t run = 0; run < RUNS / 3; run++) {
            AUTO_REPORT Report *report = report_new("bench");
            exponent = exponents[i];
            Measurement *curve = sampled(report, slope, (double)(run % 4) * 0.01, run);
            assert_in_range(curve_plateaus(curve, CURVE_RISES).count, 0, 1);
        }
}

TEST(a_disturbance_is_no_level)
{
    for (size_t length = 1; length <= 6; length++) {
        AUTO_REPORT Report *report = report_new("bench");
        Measurement *curve = sampled(report, stairs, 0.005, length);
        for (size_t i = 0; i < length; i++)
            curve->points.items[30 + i].y *= 1.6;
        Plateaus found = curve_plateaus(curve, CURVE_RISES);
        assert_int_equal(found.count, 3);
        assert_near(found.items[1].y, 140, 2);
        assert_near(found.items[1].step, 6.2 * MIB, 1.2 * MIB);
    }
}

TEST(unusable_points_and_their_order_change_nothing)
{
    AUTO_REPORT Report *report = report_new("bench");
    const Measurement *clean = sampled(report, stairs, 0, 0);
    Measurement *messy = report_measure(report, FIGURE_LATENCY_CURVE, 0, NAN);
    for (size_t i = clean->points.count; i-- > 0;) {
        measurement_add_point(messy, clean->points.items[i].x, clean->points.items[i].y);
        LIST_ADD(messy->points, (Point){i % 2 ? -1 : 5000, i % 2 ? 7 : NAN});
    }
    Plateaus expected = curve_plateaus(clean, CURVE_RISES);
    Plateaus found = curve_plateaus(messy, CURVE_RISES);
    assert_int_equal(found.count, expected.count);
    assert_near(found.items[1].step, expected.items[1].step, 0);
    assert_int_equal(curve_plateaus(NULL, CURVE_RISES).count, 0);
    assert_false(known(curve_highest(NULL).y));
}

TEST(crossings_lie_between_points)
{
    AUTO_REPORT Report *report = report_new("bench");
    Measurement *rate = report_measure(report, FIGURE_HOST_BY_SIZE, 0, NAN);
    Measurement *timer = report_measure(report, FIGURE_LAUNCH_TIMER, 0, NAN);
    for (int doubling = 0; doubling < 12; doubling++) {
        double x = exp2(doubling);
        measurement_add_point(rate, x, 50 * x / (x + 24));
        measurement_add_point(timer, x, x + 5);
    }
    assert_near(curve_reaches(rate, 25), 24, 0.5);
    assert_false(known(curve_reaches(rate, 50)));
    assert_near(curve_agrees_from(timer, 0.1), 50, 3);
    assert_near(curve_agrees_from(timer, 10), 1, 0);
    assert_false(known(curve_agrees_from(timer, 0.001)));
}

TEST(levels_are_named_by_the_stated_l2)
{
    AUTO_REPORT Report *report = report_new("bench");
    json_auto_t *volta = nvidia(6 * MIB), *kepler = nvidia(1.5 * MIB);
    CacheLevels three = cache_levels(sampled(report, stairs, 0, 0), volta, CURVE_RISES);
    assert_near(cache_level(&three, FIGURE_LATENCY_L1)->plateau.y, 20, 0);
    assert_near(cache_level(&three, FIGURE_LATENCY_L2)->plateau.y, 140, 0);
    assert_near(cache_level(&three, FIGURE_LATENCY_DRAM)->plateau.y, 310, 0);
    assert_null(cache_level(&three, FIGURE_LATENCY_FAR_L2));

    CacheLevels two = cache_levels(sampled(report, without_l1, 0, 0), kepler, CURVE_RISES);
    assert_null(cache_level(&two, FIGURE_LATENCY_L1));
    assert_near(cache_level(&two, FIGURE_LATENCY_L2)->plateau.y, 200, 0);
}

TEST(a_curve_that_ends_within_the_caches_has_no_dram)
{
    AUTO_REPORT Report *report = report_new("bench");
    json_auto_t *volta = nvidia(6 * MIB), *nothing_stated = json_object();
    Measurement *curve = sampled(report, stairs, 0, 0);
    curve->points.count = 40;
    const Facts *devices[] = {volta, nothing_stated};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        CacheLevels levels = cache_levels(curve, devices[i], CURVE_RISES);
        assert_non_null(cache_level(&levels, FIGURE_LATENCY_L2));
        assert_null(cache_level(&levels, FIGURE_LATENCY_DRAM));
    }
}

TEST(a_flat_curve_names_no_level)
{
    AUTO_REPORT Report *report = report_new("bench");
    json_auto_t *volta = nvidia(6 * MIB);
    CacheLevels levels = cache_levels(sampled(report, flat, 0, 0), volta, CURVE_RISES);
    assert_int_equal(levels.count, 1);
    assert_null(levels.items[0].key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_staircase_gives_its_steps_with_and_without_noise),
        cmocka_unit_test(a_falling_staircase_is_read_alike),
        cmocka_unit_test(a_flat_curve_has_no_step_however_noisy),
        cmocka_unit_test(a_slope_has_no_step),
        cmocka_unit_test(a_disturbance_is_no_level),
        cmocka_unit_test(unusable_points_and_their_order_change_nothing),
        cmocka_unit_test(crossings_lie_between_points),
        cmocka_unit_test(levels_are_named_by_the_stated_l2),
        cmocka_unit_test(a_curve_that_ends_within_the_caches_has_no_dram),
        cmocka_unit_test(a_flat_curve_names_no_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
