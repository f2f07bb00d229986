#include "support/replayed.h"

#include "support/unit.h"

#include <inttypes.h>
#include <stdlib.h>

static void keep_event(void *context, const TimelineEvent *event)
{
    Replayed *replayed = context;
    LIST_ADD(replayed->events, *event);
}

static Replayed replayed_stream(FILE *stream)
{
    assert_non_null(stream);
    Replayed replayed = {.timeline = timeline_new()};
    timeline_listen(replayed.timeline, keep_event, &replayed);
    TraceBytes bytes;
    if (trace_bytes_open(&bytes, stream, "trace", &replayed.error))
        trace_replay(&bytes, replayed.timeline, &replayed.trace, &replayed.error);
    timeline_listen(replayed.timeline, NULL, NULL);
    trace_bytes_clear(&bytes);
    assert_int_equal(fclose(stream), 0);
    return replayed;
}

Replayed replayed_file(const char *path)
{
    return replayed_stream(fopen(path, "re"));
}

Replayed replayed_bytes(const char *bytes, size_t length)
{
    return replayed_stream(fmemopen((void *)bytes, length, "r"));
}

void replayed_clear(Replayed *replayed)
{
    report_free(replayed->trace.report);
    timeline_free(replayed->timeline);
    free(replayed->events.items);
}

static void add_stack(Text *words, const Stack *stack)
{
    for (size_t i = 0; stack && i < stack->depth; i++) {
        const Frame *frame = &stack->frames[i];
        text_add(words, " <%c%s %s", "pno"[frame->kind], frame -> library ? "" : "*",
                 frame->function);
        if (*frame->file)
            text_add(words, " %s:%d", frame->file, frame->line);
    }
}

static void add_operation(Text *words, const GpuOperation *operation)
{
    static const char *const kinds[] = {"kernel", "in",       "out",      "peer",
                                        "local",  "paged-in", "paged-out"};
    text_add(words,
             "%s %" PRId64 "-%" PRId64 " %s #%" PRIu64 " size %" PRIu64
             " pid %d gpu %d/%u block %d %d %d%s%s",
             kinds[operation->kind], operation->start, operation->end, operation->name ?: "-",
             operation->correlation, operation->size, operation->pid, operation->gpu,
             operation->stream, operation->threads, operation->registers, operation->shared_bytes,
             operation->pageable ? " pageable" : "", operation->in_graph ? " graph" : "");
}

char *event_in_words(const TimelineEvent *event)
{
    static const char *const calls[] = {"launch", "copy", "wait", "allocate",
                                        "free",   "load", "other"};
    const HostCall *call = &event->call;
    const StackSample *sample = &event->sample;
    Text words = {0};
    switch (event->kind) {
    case TIMELINE_OPERATION:
        add_operation(&words, &event->operation);
        break;
    case TIMELINE_CALL:
        text_add(&words, "%s %" PRId64 "-%" PRId64 " %s #%" PRIu64 " on %d/%d%s", calls[call->kind],
                 call->start, call->end, call->name, call->correlation, call->pid, call->tid,
                 call->failed ? " failed" : "");
        add_stack(&words, call->stack);
        break;
    case TIMELINE_SAMPLE:
        text_add(&words, "sample %" PRId64 "-%" PRId64 " at %" PRId64 " on %d/%d state %d%s%s",
                 sample->start, sample->end, sample->at, sample->pid, sample->tid, sample->state,
                 sample->collecting ? " collecting" : "", sample->exact ? " exact" : "");
        add_stack(&words, sample->stack);
        break;
    case TIMELINE_MARK:
        text_add(&words, "mark %" PRId64 " %d pid %d", event->mark.at, event->mark.kind,
                 event->mark.pid);
        break;
    }
    return text_take(&words);
}
