/* Any bytes as a trace: what the timeline is given must be sound, and `explain` must get through.
 */
#include "answer.h"
#include "source/import/import.h"
#include "source/tracefile/reader.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_event(void *timeline, const TimelineEvent *event)
{
    const GpuOperation *operation = &event->operation;
    const StackSample *sample = &event->sample;
    const char *key, *name;
    if (event->kind == TIMELINE_OPERATION)
        require(operation->start >= 0 && operation->end >= operation->start &&
                (operation->name || operation->kind != OPERATION_KERNEL) &&
                timeline_gpu_at(timeline, operation->gpu, &key, &name));
    else if (event->kind == TIMELINE_CALL)
        require(event->call.start >= 0 && event->call.end >= event->call.start && event->call.name);
    else if (event->kind == TIMELINE_SAMPLE)
        require(sample->start >= 0 && sample->end >= sample->start);
}

static void check_events(FILE *stream)
{
    Timeline *timeline = timeline_new();
    timeline_listen(timeline, check_event, timeline);
    Error error = {0};
    TraceBytes bytes;
    ReadTrace trace = {0};
    if (trace_bytes_open(&bytes, stream, "trace", &error))
        trace_replay(&bytes, timeline, &trace, &error);
    require(!trace.report == failed(&error));
    report_free(trace.report);
    trace_bytes_clear(&bytes);
    timeline_free(timeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
    if (!stream)
        return 0;
    check_events(stream);
    require(fseek(stream, 0, SEEK_SET) == 0);
    Error error = {0};
    AUTO_REPORT Report *report = import_stream(stream, "trace", &error);
    check_answer(report, &error);
    require(fclose(stream) == 0);
    return 0;
}
