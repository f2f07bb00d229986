/* The watcher's arithmetic: the time split, bounded histories, and whose a process is. */
#include "diagnose/program/program.h"
#include "source/program/card_processes.h"
#include "source/timeline/timeline.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN "plain"
#define OTHER "other"
#define NCCL "ncclKernel_AllReduce_RING_LL_Sum_float"

static void add(Timeline *timeline, GpuOperation operation, int64_t from_us, int64_t to_us)
{
    operation.start = from_us * 1000;
    operation.end = to_us * 1000;
    operation.gpu = timeline_gpu(timeline, "0", NULL);
    timeline_add(timeline, &(TimelineEvent){TIMELINE_OPERATION, .operation = operation});
}

static void kernel(Timeline *timeline, const char *name, int64_t from_us, int64_t to_us)
{
    const char *kept = names_kernel(timeline_names(timeline), name, strlen(name));
    add(timeline, (GpuOperation){.name = kept, .size = 100, .threads = 256}, from_us, to_us);
}

static void upload(Timeline *timeline, size_t bytes, int64_t from_us, int64_t to_us)
{
    add(timeline, (GpuOperation){.kind = OPERATION_TO_DEVICE, .pageable = true, .size = bytes},
        from_us, to_us);
}

/* Frees the timeline. `late` may be NULL. */
static Facts *use_of(Timeline *timeline, double *late)
{
    AUTO_REPORT Report *report = report_new("run");
    timeline_record(timeline, 0, report);
    timeline_free(timeline);
    const json_t *section = report_section(report, SECTION_PROGRAM);
    if (late)
        *late = member_number(section, PROGRAM_LATE_RECORDS);
    return json_incref(json_array_get(json_object_get(section, PROGRAM_GPUS), 0));
}

#define assert_us(facts, name, expected) \
    assert_near(member_number(facts, name) * 1e6, expected, 1e-6)

TEST(a_moment_counts_once_whatever_the_order)
{
    Timeline *timeline = timeline_new();
    upload(timeline, 8, 2050, 2060);
    kernel(timeline, NCCL, 120, 300);
    upload(timeline, MIB, 250, 1000);
    kernel(timeline, PLAIN, 50, 150);
    kernel(timeline, PLAIN, 0, 100);
    kernel(timeline, PLAIN, 2000, 2040);
    json_auto_t *use = use_of(timeline, NULL);
    assert_us(use, USE_STEADY_SECONDS, 2060);
    assert_us(use, USE_KERNEL_SECONDS, 190);
    assert_us(use, USE_LAUNCH_SECONDS, 240);
    assert_us(use, USE_COMMUNICATION_SECONDS, 150);
    assert_us(use, USE_COPY_SECONDS, 710);
    assert_us(use, USE_PAGEABLE_SECONDS, 700);
    assert_us(use, USE_IDLE_SECONDS, 1010);
    assert_us(use, USE_SHORT_GAP_SECONDS, 10);
    assert_us(use, USE_LONGEST_GAP_SECONDS, 1000);
    const Facts *copies = json_object_get(use, USE_COPIES);
    assert_us(json_object_get(copies, COPY_TO_DEVICE_PAGEABLE), "seconds", 750);
    assert_us(json_object_get(copies, COPY_SMALL), "seconds", 10);
}

TEST(loading_and_first_launches_are_start_up)
{
    Timeline *timeline = timeline_new();
    upload(timeline, GIB, 0, 1000);
    kernel(timeline, OTHER, 2000, 2010);
    for (int step = 0; step < 100; step++)
        kernel(timeline, PLAIN, 900000 + step * 100, 900100 + step * 100);
    json_auto_t *use = use_of(timeline, NULL);
    assert_near(member_number(use, USE_STARTUP_SECONDS), 0.9, 1e-9);
    assert_us(use, USE_KERNEL_SECONDS, 10000);
    assert_true(member_number(use, USE_IDLE_SECONDS) == 0);
    assert_true(member_number(use, USE_LONGEST_GAP_SECONDS) == 0);
    assert_int_equal(json_object_size(json_object_get(use, USE_COPIES)), 0);
}

TEST(a_later_phase_does_not_make_the_first_one_start_up)
{
    Timeline *timeline = timeline_new();
    for (int step = 0; step < 100; step++)
        kernel(timeline, step < 40 ? PLAIN : OTHER, step * 100, step * 100 + 100);
    json_auto_t *use = use_of(timeline, NULL);
    assert_true(member_number(use, USE_STARTUP_SECONDS) == 0);
}

TEST(a_run_longer_than_the_window_adds_up_and_says_what_came_late)
{
    Timeline *timeline = timeline_new();
    for (int step = 0; step < 600000; step++)
        kernel(timeline, PLAIN, (step ^ 1) * 10, (step ^ 1) * 10 + 4);
    kernel(timeline, PLAIN, 5, 6);
    double late;
    json_auto_t *use = use_of(timeline, &late);
    assert_true(late == 1);
    assert_near(member_number(use, USE_KERNEL_SECONDS), 2.4, 1e-9);
    assert_int_equal(member_int(use, USE_SHORT_GAPS, 0), 599999);
}

TEST(endless_new_kernels_keep_their_time_in_the_total)
{
    Timeline *timeline = timeline_new();
    for (int step = 0; step < 20000; step++) {
        AUTO_FREE char *name = text_format("kernel%d", step);
        kernel(timeline, name, step * 10, step * 10 + 10);
    }
    json_auto_t *use = use_of(timeline, NULL);
    assert_near(member_number(use, USE_ALL_KERNEL_SECONDS), 0.2, 1e-9);
    assert_in_range(json_array_size(json_object_get(use, USE_KERNELS)), 1, 64);
}

TEST(names_are_made_readable)
{
    Names *names = names_new();
    const char symbol[] = "_ZN2at6native5scaleIfEEvPT_i";
    assert_string_equal(names_kernel(names, symbol, strlen(symbol)), "at::native::scale<float>");
    names_free(names);
    AUTO_FREE char *label = program_kernel_label("(anonymous namespace)::f<at::native::Add>", 20);
    assert_string_equal(label, "f<Add>");
    AUTO_FREE char *cut = program_kernel_label("a_rather_long_name", 10);
    assert_string_equal(cut, "a_rathe...");
}

TEST(a_week_of_readings_fits_and_keeps_its_means)
{
    AUTO_FREE History *history = alloc_zeroed(1, sizeof *history);
    const int week = 7 * 86400;
    for (int second = 0; second < week; second += 10)
        history_add(history, second, (double[]){second < week / 2 ? 100 : 300, NAN}, 2);
    assert_near(history_mean(history, 0, (TimeSpan){0, week}), 200, 1e-6);
    assert_near(history_mean(history, 0, (TimeSpan){0.6 * week, week}), 300, 1e-6);
    assert_false(known(history_mean(history, 1, (TimeSpan){0, week})));
    AUTO_REPORT Report *report = report_new("run");
    Measurement *curve = report_measure(report, FIGURE_RUN_POWER, 0, NAN);
    history_draw(history, 0, curve);
    assert_in_range(curve->points.count, HISTORY_BUCKETS / 2, HISTORY_BUCKETS);
}

static void see(CardProcesses *listed, int pid, double time)
{
    json_auto_t *list = json_pack("[{siss}]", "pid", pid, "kind", "compute");
    card_processes_add(listed, list, &(Indices){(int[]){7}, 1}, time);
}

static void assert_others(const CardProcesses *listed, OwnProcesses own, const char *expected)
{
    json_auto_t *others = card_processes_of_others(listed, &own, (TimeSpan){2, 9});
    AUTO_TEXT Text pids = {0};
    for (size_t i = 0; i < json_array_size(others); i++)
        text_add(&pids, "%d ", member_int(json_array_get(others, i), "pid", 0));
    assert_string_equal(others ? text_view(&pids) : "unknown", expected);
}

TEST(the_programs_processes_are_known_by_number)
{
    CardProcesses listed = {0};
    see(&listed, 50, 0.1);
    for (int pid = 7; pid <= 9; pid++)
        see(&listed, pid, 3);
    Indices traced = {(int[]){8}, 1};
    assert_true(card_processes_recognize(&listed, &traced));
    assert_others(&listed, (OwnProcesses){true, &traced, 1}, "9 ");
    card_processes_clear(&listed);
}

TEST(in_a_container_they_are_known_by_count_and_arrival)
{
    CardProcesses listed = {0};
    Indices traced = {(int[]){8}, 1};
    see(&listed, 9001, 1.5);
    see(&listed, 9001, 5);
    assert_others(&listed, (OwnProcesses){false, &traced, 1}, "");
    assert_others(&listed, (OwnProcesses){false, &traced, 1.8}, "9001 ");
    see(&listed, 9002, 5);
    assert_others(&listed, (OwnProcesses){false, &traced, 1}, "9002 ");
    assert_others(&listed, (OwnProcesses){false, &(Indices){0}, NAN}, "unknown");
    card_processes_clear(&listed);
}

TEST(a_neighbours_share_is_of_the_steady_part)
{
    CardProcesses listed = {0};
    for (int second = 6; second <= 12; second++) {
        json_auto_t *list = json_pack("[{sisi}]", "pid", 50, PROCESS_SM_PERCENT, 60);
        card_processes_add(&listed, list, &(Indices){0}, second);
    }
    json_auto_t *others = card_processes_of_others(&listed, &(OwnProcesses){true, &(Indices){0}, 1},
                                                   (TimeSpan){2, 10});
    assert_int_equal(member_int(json_array_get(others, 0), PROCESS_SM_PERCENT, 0), 30);
    assert_near(card_processes_last_arrival(&listed, others), 6, 1e-9);
    card_processes_clear(&listed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moment_counts_once_whatever_the_order),
        cmocka_unit_test(loading_and_first_launches_are_start_up),
        cmocka_unit_test(a_later_phase_does_not_make_the_first_one_start_up),
        cmocka_unit_test(a_run_longer_than_the_window_adds_up_and_says_what_came_late),
        cmocka_unit_test(endless_new_kernels_keep_their_time_in_the_total),
        cmocka_unit_test(names_are_made_readable),
        cmocka_unit_test(a_week_of_readings_fits_and_keeps_its_means),
        cmocka_unit_test(the_programs_processes_are_known_by_number),
        cmocka_unit_test(in_a_container_they_are_known_by_count_and_arrival),
        cmocka_unit_test(a_neighbours_share_is_of_the_steady_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
