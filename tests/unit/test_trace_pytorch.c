#include "base/file.h"
#include "source/tracefile/bounds.h"
#include "source/tracefile/kineto/frames.h"
#include "support/replayed.h"
#include "support/unit.h"

#include <inttypes.h>
#include <string.h>

#define STEP " <p* step train.py:12"
#define FORWARD " <p forward torch/nn/modules/linear.py:124" STEP
#define ITEM " <o aten::item <o item" STEP
#define SECOND INT64_C(1000000)

/* Samples, or all the other events. */
static void expect_events(const Replayed *replayed, bool samples, const char *expected)
{
    assert_string_equal(replayed->error.message, "");
    AUTO_TEXT Text lines = {0};
    FOR_EACH(event, replayed->events) {
        AUTO_FREE char *words = event_in_words(&event);
        if ((event.kind == TIMELINE_SAMPLE) == samples)
            text_add(&lines, "%s\n", words);
    }
    assert_string_equal(text_view(&lines), expected);
}

static void expect_program(const Replayed *replayed, const char *member, const char *expected)
{
    const json_t *program = json_object_get(replayed->trace.report->sections, "program");
    AUTO_FREE char *found =
        json_dumps(json_object_get(program, member), JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(found ?: "missing", expected);
}

static void add_span(Text *events, const char *category, const char *name, int tid, int64_t start,
                     int64_t duration)
{
    text_add(events,
             "%c{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":1,\"tid\":%d,\"ts\":%" PRId64
             ",\"dur\":%" PRId64 "}",
             events->length ? ',' : '[', category, name, tid, start, duration);
}

static Replayed replayed_spans(Text *events)
{
    text_add(events, "]");
    return replayed_bytes(events->data, events->length);
}

TEST(calls_and_operations_come_in_order_with_their_stacks)
{
    AUTO_REPLAYED Replayed replayed = replayed_file(FIXTURES "/traces/pytorch.json");
    expect_events(&replayed, false,
                  "launch 130000-140000 cudaLaunchKernel #5 on 70/71 <o aten::addmm" FORWARD "\n"
                  "kernel 141001-261501 gemm<float> #5 size 24 pid 70 gpu 0/7 block 256 96 4096\n"
                  "copy 210000-270000 cudaMemcpyAsync #6 on 70/71" ITEM "\n"
                  "out 262000-264000 - #6 size 4 pid 70 gpu 0/7 block 0 -1 -1 pageable\n"
                  "wait 280000-290000 cudaStreamSynchronize #7 on 70/71" ITEM "\n"
                  "launch 350000-360000 cudaGraphLaunch #8 on 70/71" STEP "\n"
                  "local 365000-366000 - #8 size 512 pid 70 gpu 0/9 block 0 -1 -1 graph\n");
    assert_int_equal(replayed.trace.started, 100000);
}

TEST(nested_spans_become_samples_that_do_not_overlap)
{
    AUTO_REPLAYED Replayed replayed = replayed_file(FIXTURES "/traces/pytorch.json");
    expect_events(&replayed, true,
                  "sample 100000-110000 at 105000 on 70/71 state 0 exact" STEP "\n"
                  "sample 110000-120000 at 115000 on 70/71 state 0 exact" FORWARD "\n"
                  "sample 120000-150000 at 135000 on 70/71 state 0 exact <o aten::addmm" FORWARD
                  "\n"
                  "sample 150000-160000 at 155000 on 70/71 state 0 exact" FORWARD "\n"
                  "sample 160000-200000 at 180000 on 70/71 state 0 exact" STEP "\n"
                  "sample 200000-300000 at 250000 on 70/71 state 0 exact" ITEM "\n"
                  "sample 300000-400000 at 350000 on 70/71 state 0 exact" STEP "\n"
                  "sample 310000-320000 at 315000 on 70/72 state 0 exact <o aten::bmm\n");
}

TEST(the_header_and_the_shapes_reach_the_report)
{
    AUTO_REPLAYED Replayed replayed = replayed_file(FIXTURES "/traces/pytorch.json");
    expect_program(&replayed, "profiler_stacks", "true");
    expect_program(&replayed, "rank", "1");
    expect_program(&replayed, "world_size", "4");
    expect_program(&replayed, "products",
                   "[{\"m\":2,\"n\":4,\"k\":3,\"type\":\"fp64\",\"calls\":1},"
                   "{\"m\":10,\"n\":30,\"k\":20,\"type\":\"bf16\",\"calls\":1}]");
    assert_int_equal(replayed.trace.report->devices.count, 1);
    const char *key, *name;
    assert_true(timeline_gpu_at(replayed.timeline, 0, &key, &name));
    assert_string_equal(key, "1");
    assert_string_equal(report_device(replayed.trace.report, 1)->name, "NVIDIA A100-SXM4-40GB");
}

TEST(the_old_format_is_read)
{
    AUTO_REPLAYED Replayed replayed = replayed_file(FIXTURES "/traces/pytorch-old.json");
    expect_events(&replayed, false,
                  "launch 1620000000000110000-1620000000000120000 cudaLaunchKernel #3 on 70/71"
                  " <o aten::mm\n"
                  "kernel 1620000000000125000-1620000000000134000 volta_sgemm_32x32_nn #3 size 2"
                  " pid 70 gpu 0/7 block 128 -1 -1\n"
                  "in 1620000000000140000-1620000000000141000 - #4 size 64 pid 70 gpu 0/7"
                  " block 0 -1 -1\n");
    expect_program(&replayed, "profiler_stacks", "false");
    expect_program(&replayed, "rank", "missing");
    expect_program(&replayed, "products",
                   "[{\"m\":8,\"n\":4,\"k\":16,\"type\":\"fp32\",\"calls\":1}]");
    assert_string_equal(report_device(replayed.trace.report, 2)->name, "Tesla V100-SXM2-16GB");
}

TEST(a_span_may_outlast_the_one_that_it_began_in)
{
    AUTO_TEXT Text events = {0};
    add_span(&events, "python_function", "a.py(1): enter", 1, 0, 4);
    add_span(&events, "user_annotation", "ProfilerStep#12", 1, 2, 6);
    AUTO_REPLAYED Replayed replayed = replayed_spans(&events);
    expect_events(&replayed, true,
                  "sample 0-2000 at 1000 on 1/1 state 0 exact <p* enter a.py:1\n"
                  "sample 2000-4000 at 3000 on 1/1 state 0 exact <o ProfilerStep <p* enter a.py:1\n"
                  "sample 4000-8000 at 6000 on 1/1 state 0 exact <o ProfilerStep\n");
}

TEST(long_spans_reach_the_timeline_in_time_and_whole)
{
    AUTO_TEXT Text events = {0};
    add_span(&events, "python_function", "a.py(1): main", 1, 0, 100 * SECOND);
    add_span(&events, "python_function", "a.py(9): watch", 2, SECOND, 95 * SECOND);
    /* Backwards, in bursts that are far apart. */
    for (int i = 899; i >= 0; i--) {
        int64_t start = (i / 300 * 30 * SECOND) + i % 300 * SECOND / 50;
        add_span(&events, "cpu_op", "aten::add", 1, start, 10);
        add_span(&events, "kernel", "add", 7, start + 20, 10);
    }
    AUTO_REPLAYED Replayed replayed = replayed_spans(&events);
    int64_t latest = 0, sampled = 0;
    FOR_EACH(event, replayed.events) {
        int64_t start = event.kind == TIMELINE_SAMPLE ? event.sample.start : event.operation.start;
        latest = start > latest ? start : latest;
        assert_true(latest - start <= TIMELINE_LATENESS_NS);
        sampled += event.kind == TIMELINE_SAMPLE ? event.sample.end - start : 0;
    }
    assert_int_equal(sampled, 195 * SECOND * 1000);
}

TEST(a_file_cut_anywhere_gives_what_is_whole)
{
    AUTO_TEXT Text content = {0};
    assert_true(file_read(FIXTURES "/traces/pytorch.json", &content, &(Error){0}));
    size_t operations = 0, first = (size_t)(strstr(content.data, "traceEvents") - content.data);
    for (size_t length = first; length < content.length - 1; length++) {
        AUTO_REPLAYED Replayed replayed = replayed_bytes(content.data, length);
        assert_true(replayed.trace.report && replayed.trace.cut_short);
        size_t before = operations;
        operations = 0;
        FOR_EACH(event, replayed.events)
            operations += event.kind == TIMELINE_OPERATION && event.operation.size > 0;
        assert_true(operations >= before);
    }
    assert_int_equal(operations, 3);
}

TEST(what_kineto_fails_to_escape_is_read)
{
    AUTO_TEXT Text events = {0};
    add_span(&events, "python_function", "C:\\users\\Me\\a.py(3): f\t\xff\x1b\\u00e9\\\"", 1, 0, 2);
    text_add(&events, ",{\"ph\":\"X\",\"args\":{\"a\":nan,\"b\":-inf,\"c\":[NaN,Infinity]}}");
    AUTO_REPLAYED Replayed replayed = replayed_spans(&events);
    expect_events(
        &replayed, true,
        "sample 0-2000 at 1000 on 1/1 state 0 exact <p* f ? \xc3\xa9\" C:\\users\\Me\\a.py:3\n");
}

TEST(libraries_are_known_without_the_start_of_their_path)
{
    static const char *const libraries[] = {
        "torch/utils/data/dataloader.py",
        "threading.py",
        "multiprocessing/queues.py",
        "datasets/arrow_dataset.py",
        "<frozen importlib._bootstrap>",
        "<string>",
        "/opt/env/lib/python3.11/site-packages/mine/a.py",
        "cache/ab/cabcdefghijklmnopqrstuvwxyz234567abcdefghijklmnopqrs.py"};
    static const char *const own[] = {"train.py",     "datasets/coco.py", "torch_utils.py",
                                      "lib/model.py", "/srv/torch/a.py",  "models/queue.py"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        assert_true(python_file_is_library(libraries[i]));
    for (size_t i = 0; i < COUNT_OF(own); i++)
        assert_false(python_file_is_library(own[i]));
}

TEST(a_trace_past_a_limit_is_refused)
{
    static const struct {
        const char *message;
        int count, thread_step;
    } cases[] = {{"more threads than the limit", TRACE_MOST_THREADS + 1, 1},
                 {"more spans open at once", TRACE_MOST_OPEN_SPANS + 1, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int over = 0; over <= 1; over++) {
            AUTO_TEXT Text events = {0};
            for (int span = !over; span < cases[i].count; span++)
                add_span(&events, "cpu_op", "a", span * cases[i].thread_step, 0, 5);
            AUTO_REPLAYED Replayed replayed = replayed_spans(&events);
            assert_int_equal(!replayed.trace.report, over);
            assert_mentions(replayed.error.message, over ? cases[i].message : "");
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_and_operations_come_in_order_with_their_stacks),
        cmocka_unit_test(nested_spans_become_samples_that_do_not_overlap),
        cmocka_unit_test(the_header_and_the_shapes_reach_the_report),
        cmocka_unit_test(the_old_format_is_read),
        cmocka_unit_test(a_span_may_outlast_the_one_that_it_began_in),
        cmocka_unit_test(long_spans_reach_the_timeline_in_time_and_whole),
        cmocka_unit_test(a_file_cut_anywhere_gives_what_is_whole),
        cmocka_unit_test(what_kineto_fails_to_escape_is_read),
        cmocka_unit_test(libraries_are_known_without_the_start_of_their_path),
        cmocka_unit_test(a_trace_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
