#include "source/probe/probe.h"
#include "support/unit.h"

#include <unistd.h>

typedef struct {
    const double *values; /* the last one repeats */
    int count, calls;
} Script;

static double scripted(__attribute__((unused)) Gpu *gpu, void *context)
{
    Script *script = context;
    int position = script->calls++;
    return script->values[position < script->count ? position : script->count - 1];
}

static double alternating(__attribute__((unused)) Gpu *gpu, void *calls)
{
    return 1 + (*(int *)calls)++ % 4;
}

static Estimate sample(Effort effort, Trial *trial, void *context, double seconds)
{
    Gpu gpu = {0};
    return probe_sample(&(ProbeRun){.gpu = &gpu, .effort = effort}, trial, context, seconds);
}

TEST(the_warm_up_and_an_outlier_do_not_move_the_figure)
{
    const double values[] = {100, 2, 2, 50, 2};
    Estimate estimate = sample(EFFORT_QUICK, scripted, &(Script){values, 5, 0}, 1000);
    assert_near(estimate.value, 2, 0);
    assert_int_equal(estimate.count, 5);
}

TEST(a_second_look_takes_more_samples)
{
    const double values[] = {2};
    assert_int_equal(sample(EFFORT_CAREFUL, scripted, &(Script){values, 1, 0}, 1000).count, 21);
}

TEST(a_noisy_figure_is_sampled_until_time_or_room_runs_out)
{
    Estimate patient = sample(EFFORT_QUICK, alternating, &(int){0}, 1000);
    assert_int_equal(patient.count, 101);
    assert_true(patient.spread > 0.2);
    assert_int_equal(sample(EFFORT_QUICK, alternating, &(int){0}, -1).count, 3);
}

static double ten_milliseconds(Gpu *gpu, void *calls)
{
    usleep(10000);
    return alternating(gpu, calls);
}

TEST(a_second_look_stays_short_on_a_gpu_in_use)
{
    json_auto_t *facts = json_pack("{sb}", fact_catalog[FACT_GENTLE].name, true);
    ProbeRun run = {.gpu = &(Gpu){.facts = facts}, .effort = EFFORT_CAREFUL};
    assert_in_range(probe_sample(&run, ten_milliseconds, &(int){0}, 0.04).count, 3, 7);
}

TEST(a_failed_trial_gives_no_figure)
{
    const double values[] = {2, 2, NAN, 2};
    assert_false(known(sample(EFFORT_QUICK, scripted, &(Script){values, 4, 0}, 1000).value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_warm_up_and_an_outlier_do_not_move_the_figure),
        cmocka_unit_test(a_second_look_takes_more_samples),
        cmocka_unit_test(a_noisy_figure_is_sampled_until_time_or_room_runs_out),
        cmocka_unit_test(a_second_look_stays_short_on_a_gpu_in_use),
        cmocka_unit_test(a_failed_trial_gives_no_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
