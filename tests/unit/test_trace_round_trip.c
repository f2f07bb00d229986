#include "base/file.h"
#include "model/json.h"
#include "source/tracefile/writer.h"
#include "support/replayed.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GPU_KEY "0123456789abcdef0123456789abcdef"
/* A double could not hold it to the nanosecond. */
#define STARTED INT64_C(1790000000123456789)
#define EVENTS_IN_ROUND 5

static char folder[] = "/tmp/gpuwhy-trace-XXXXXX";

typedef struct {
    char *path;
    Strings events; /* in words */
    Error error;
} Written;

static void written_clear(Written *written)
{
    if (text_starts_with(written->path, folder))
        unlink(written->path);
    free(written->path);
    strings_clear(&written->events);
}
#define AUTO_WRITTEN __attribute__((cleanup(written_clear)))

static const char *kept(Timeline *timeline, const char *text)
{
    return names_text(timeline_names(timeline), text, strlen(text));
}

static const Stack *stack_at(Timeline *timeline, int line)
{
    Frame frames[] = {
        {kept(timeline, ""), kept(timeline, "aten::item"), 0, FRAME_OPERATOR, 1},
        {kept(timeline, "/home/secret/env/lib/python3.12/site-packages/torch/_tensor.py"),
         kept(timeline, "norm"), 9, FRAME_PYTHON, 1},
        {kept(timeline, "/home/secret/a \"b\" \\ \xc3\xa9.py"), kept(timeline, "secret_step"), line,
         FRAME_PYTHON, 0},
        {kept(timeline, "/home/secret/main.cu"), kept(timeline, "secret::run"), 3, FRAME_NATIVE, 0},
    };
    return names_stack(timeline_names(timeline), frames, COUNT_OF(frames));
}

/* Over many rounds, each field takes each of its kinds of value. */
static void add_round(Timeline *timeline, int round, Strings *words)
{
    int64_t at = STARTED + round * INT64_C(1000003);
    int gpu = timeline_gpu(timeline, round % 2 ? "7" : GPU_KEY, round % 2 ? NULL : "Card");
    const Stack *stack = round % 5 == 4 ? NULL : stack_at(timeline, 10 + round % 3);
    const char *kernel = kept(timeline, round % 3 ? "at::add<float, (bool)1>" : "gemm");
    TimelineEvent events[EVENTS_IN_ROUND] = {
        {TIMELINE_MARK, .mark = {at, 40, (MarkKind)(round % 4)}},
        {TIMELINE_CALL,
         .call = {at, at + 5001, kept(timeline, "cudaCall"), stack, UINT64_MAX - (uint64_t)round,
                  40, 42 + round % 2, (uint8_t)(round % 7), round % 3 == 0}},
        {TIMELINE_OPERATION,
         .operation = {at + 7, at + 7 + round, kernel, (uint64_t)round, UINT64_C(1) << 40, 40, gpu,
                       UINT32_MAX - round % 3, round % 3 - 1, (int16_t)(round % 3 * 512),
                       (int16_t)(round % 3 - 1), OPERATION_KERNEL, false, round % 2}},
        {TIMELINE_OPERATION, .operation = {at + 9, at + 999, NULL, 0, 4096, 41, gpu, 0, -1, 0, -1,
                                           (uint8_t)(1 + round % 6), round % 4 == 0, false}},
        {TIMELINE_SAMPLE, .sample = {at, at + 1000003, at + 17, stack, 40, 42, (uint8_t)(round % 4),
                                     round % 3 == 0, round % 2}},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        timeline_add(timeline, &events[i]);
        LIST_ADD(*words, event_in_words(&events[i]));
    }
}

static Report *job_report(void)
{
    Report *report = report_new("run");
    text_assign(&report->time, "2026-01-02T03:04:05Z");
    text_assign(&report->host_name, "secret-host");
    report_add_device(report, 3, "Card")->uuid =
        text_copy("GPU-01234567-89ab-cdef-0123-456789abcdef");
    member_set_number(report_section(report, "program"), "seconds", 0.1 + 0.2);
    member_set_text(report_section(report, "program"), "command_line", "python secret.py");
    return report;
}

static Written write_job(const char *name, int rounds, bool anonymize)
{
    Written written = {
        *name == '/' ? text_copy(name) : text_format("%s/%s", folder, name), {0}, {""}};
    Timeline *timeline = timeline_new();
    TraceWriter *writer = trace_writer_open(written.path, timeline, anonymize, &written.error);
    for (int round = 0; round < rounds; round++)
        add_round(timeline, round, &written.events);
    AUTO_REPORT Report *report = job_report();
    bool done = trace_writer_close(writer, STARTED - 5, report, &written.error) && writer;
    assert_true(done != failed(&written.error));
    timeline_free(timeline);
    return written;
}

static void expect_start_of(const Written *written, const Replayed *replayed)
{
    assert_string_equal(replayed->error.message, "");
    assert_true(replayed->events.count <= written->events.count);
    for (size_t i = 0; i < replayed->events.count; i++) {
        AUTO_FREE char *words = event_in_words(&replayed->events.items[i]);
        assert_string_equal(words, written->events.items[i]);
    }
}

static Text content_of(const char *path)
{
    Text content = {0};
    assert_true(file_read(path, &content, &(Error){0}));
    return content;
}

TEST(every_event_and_the_report_come_back)
{
    static const struct {
        const char *name;
        int rounds;
        char first_byte;
    } cases[] = {{"a.json", 30, '{'}, {"a.json.gz", 5000, '\x1f'}, {"none.json", 0, '{'}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_WRITTEN Written written = write_job(cases[i].name, cases[i].rounds, false);
        AUTO_TEXT Text content = content_of(written.path);
        assert_int_equal(content.data[0], cases[i].first_byte);
        AUTO_REPLAYED Replayed replayed = replayed_file(written.path);
        expect_start_of(&written, &replayed);
        assert_int_equal(replayed.events.count, cases[i].rounds * EVENTS_IN_ROUND);
        assert_int_equal(replayed.trace.started, STARTED - 5);
        assert_false(replayed.trace.cut_short);
        AUTO_REPORT Report *report = job_report();
        json_auto_t *before = report_to_json(report);
        json_auto_t *after = report_to_json(replayed.trace.report);
        assert_true(json_equal(before, after));
    }
}

TEST(gpus_keep_their_keys_and_names)
{
    AUTO_WRITTEN Written written = write_job("a.json", 2, false);
    AUTO_REPLAYED Replayed replayed = replayed_file(written.path);
    const char *key, *name;
    assert_true(timeline_gpu_at(replayed.timeline, 0, &key, &name));
    assert_string_equal(key, GPU_KEY);
    assert_string_equal(name, "Card");
    assert_true(timeline_gpu_at(replayed.timeline, 1, &key, &name));
    assert_string_equal(key, "7");
    assert_null(name);
}

TEST(the_file_is_strict_json)
{
    AUTO_WRITTEN Written written = write_job("a.json", 30, false);
    json_auto_t *json = json_load_file(written.path, JSON_DECODE_INT_AS_REAL, NULL);
    assert_true(json_array_size(json_object_get(json, "traceEvents")) > written.events.count);
}

TEST(a_file_cut_anywhere_gives_what_is_whole)
{
    static const char *const names[] = {"a.json", "a.json.gz"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_WRITTEN Written written = write_job(names[i], 4, false);
        AUTO_TEXT Text content = content_of(written.path);
        size_t count = 0;
        for (size_t length = 400; length < content.length - 1; length += 7) {
            AUTO_REPLAYED Replayed replayed = replayed_bytes(content.data, length);
            expect_start_of(&written, &replayed);
            assert_true(replayed.trace.cut_short && replayed.events.count >= count);
            count = replayed.events.count;
        }
        assert_int_equal(count, written.events.count);
    }
}

TEST(an_anonymized_file_keeps_only_the_names_of_libraries)
{
    AUTO_WRITTEN Written written = write_job("a.json", 30, true);
    AUTO_TEXT Text content = content_of(written.path);
    assert_null(strstr(content.data, "secret"));
    assert_null(strstr(content.data, "456789abcdef"));
    AUTO_REPLAYED Replayed replayed = replayed_file(written.path);
    assert_int_equal(replayed.events.count, written.events.count);
    AUTO_FREE char *call = event_in_words(&replayed.events.items[1]);
    assert_mentions(call, "<o aten::item <p norm /site-packages/torch/_tensor.py:9 "
                          "<p* function-1 file-1:10 <n* function-2 file-2:3");
    const char *key, *name;
    assert_true(timeline_gpu_at(replayed.timeline, 0, &key, &name));
    assert_string_equal(key, "ffffffff000000000000000000000000");
    assert_string_equal(report_device(replayed.trace.report, 3)->uuid,
                        "GPU-ffffffff-0000-0000-0000-000000000000");
}

TEST(a_file_that_cannot_be_written_is_reported)
{
    for (int rounds = 1; rounds <= 5000; rounds *= 5000) {
        AUTO_WRITTEN Written full = write_job("/dev/full", rounds, false);
        assert_string_equal(full.error.message, "Cannot write /dev/full: No space left on device.");
    }
    AUTO_WRITTEN Written lost = write_job("missing/a.json", 1, false);
    assert_mentions(lost.error.message, "missing/a.json: No such file");
}

TEST(without_a_report_the_earlier_file_stays)
{
    AUTO_WRITTEN Written written = write_job("a.json", 3, false);
    Timeline *timeline = timeline_new();
    TraceWriter *writer = trace_writer_open(written.path, timeline, false, &written.error);
    assert_true(writer && trace_writer_close(writer, 0, NULL, &written.error));
    timeline_free(timeline);
    AUTO_REPLAYED Replayed replayed = replayed_file(written.path);
    assert_int_equal(replayed.events.count, written.events.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_and_the_report_come_back),
        cmocka_unit_test(gpus_keep_their_keys_and_names),
        cmocka_unit_test(the_file_is_strict_json),
        cmocka_unit_test(a_file_cut_anywhere_gives_what_is_whole),
        cmocka_unit_test(an_anonymized_file_keeps_only_the_names_of_libraries),
        cmocka_unit_test(a_file_that_cannot_be_written_is_reported),
        cmocka_unit_test(without_a_report_the_earlier_file_stays),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    /* This fails if a writer left a draft behind. */
    return failures + (rmdir(folder) != 0);
}
