/* Spans do not always nest: an annotation starts within the __enter__ of its `with` block and ends
 * within the __exit__. So a span may end in the middle of a stack. */
#include "source/tracefile/kineto/replay.h"

#include "base/map.h"
#include "source/tracefile/bounds.h"

#include <stdlib.h>
#include <string.h>

/* A sample is known only at its end, so long ones are cut to reach the timeline in time. */
#define TICK_NS (TIMELINE_LATENESS_NS / 4)
#define MOST_REMEMBERED_STACKS 100000
#define REMEMBERED_CALLS 65536
/* Ticks, and spans that do not nest, cost work that could otherwise grow with the square. */
#define WORK_PER_EVENT 16
#define FREE_WORK 1000000

/* With those below it. */
typedef struct {
    int64_t end, first_end;
    const RecordKind *kind;
    const Stack *stack;
    bool collecting;
} OpenSpan;

typedef struct {
    ThreadId id;
    LIST(OpenSpan) open; /* the outermost first */
    int64_t sampled_to, call_end;
} Thread;

typedef struct {
    uint32_t correlation;
    int pid;
    bool of_graph;
} QueuingCall;

typedef struct {
    const HeldTrace *held;
    Timeline *timeline;
    Thread *threads;
    Map stacks; /* from a stack and the kind of a span within it to their stack */
    QueuingCall *calls;
    int64_t tick;
    int64_t work_left;
} Replay;

static const Stack *stack_within(Replay *replay, const Stack *outer, const RecordKind *kind)
{
    const void *key[] = {outer, kind};
    const Stack **known_stack = map_find(&replay->stacks, key, sizeof key);
    if (known_stack)
        return *known_stack;
    if (map_count(&replay->stacks) == MOST_REMEMBERED_STACKS)
        map_clear(&replay->stacks);
    Frame frames[STACK_MOST_FRAMES + 1];
    size_t depth = outer ? outer->depth : 0;
    frames[0] = kind->frame;
    if (outer)
        memcpy(frames + 1, outer->frames, depth * sizeof *frames);
    known_stack = map_at(&replay->stacks, key, sizeof key, sizeof *known_stack);
    return *known_stack = names_stack(timeline_names(replay->timeline), frames, depth + 1) ?: outer;
}

static const OpenSpan *innermost(const Thread *thread)
{
    static const OpenSpan none = {.first_end = INT64_MAX};
    return thread->open.count ? &thread->open.items[thread->open.count - 1] : &none;
}

static OpenSpan span_within(Replay *replay, const OpenSpan *outer, const RecordKind *kind,
                            int64_t end)
{
    return (OpenSpan){.end = end,
                      .first_end = end < outer->first_end ? end : outer->first_end,
                      .kind = kind,
                      .stack = stack_within(replay, outer->stack, kind),
                      .collecting = outer->collecting || kind->collects};
}

static void sample_up_to(Replay *replay, Thread *thread, int64_t end)
{
    const OpenSpan *span = innermost(thread);
    int64_t start = thread->sampled_to;
    thread->sampled_to = end;
    if (span->stack && end > start)
        timeline_add(replay->timeline,
                     &(TimelineEvent){TIMELINE_SAMPLE, .sample = {.start = start,
                                                                  .end = end,
                                                                  .at = start + (end - start) / 2,
                                                                  .stack = span->stack,
                                                                  .pid = thread->id.pid,
                                                                  .tid = thread->id.tid,
                                                                  .collecting = span->collecting,
                                                                  .exact = true}});
}

static void close_spans(Replay *replay, Thread *thread, int64_t now)
{
    while (innermost(thread)->first_end <= now && replay->work_left > 0) {
        int64_t end = innermost(thread)->first_end;
        sample_up_to(replay, thread, end);
        size_t count = thread->open.count;
        while (innermost(thread)->first_end == end)
            thread->open.count--;
        for (size_t i = thread->open.count; i < count; i++) {
            OpenSpan span = thread->open.items[i];
            if (span.end == end)
                continue;
            span = span_within(replay, innermost(thread), span.kind, span.end);
            thread->open.items[thread->open.count++] = span;
            replay->work_left--;
        }
    }
}

/* Brings every thread to within a tick of `now`, skipping time in which no span ends. */
static void advance(Replay *replay, int64_t now)
{
    size_t count = replay->held->threads.count;
    while (now - replay->tick > TICK_NS && replay->work_left > 0) {
        int64_t next = now;
        for (size_t i = 0; i < count; i++)
            if (innermost(&replay->threads[i])->first_end < next)
                next = innermost(&replay->threads[i])->first_end;
        replay->tick = next > replay->tick + TICK_NS ? next : replay->tick + TICK_NS;
        /* What started before the gap goes first, on every thread. */
        for (size_t i = 0; i < count && next == replay->tick; i++)
            sample_up_to(replay, &replay->threads[i], next);
        for (size_t i = 0; i < count; i++) {
            close_spans(replay, &replay->threads[i], replay->tick);
            sample_up_to(replay, &replay->threads[i], replay->tick);
        }
        replay->work_left -= (int64_t)count;
    }
}

static void add_call(Replay *replay, Thread *thread, const Record *record, HostCall call)
{
    replay->calls[record->correlation % REMEMBERED_CALLS] =
        (QueuingCall){record->correlation, thread->id.pid, strstr(call.name, "GraphLaunch")};
    if (record->start < thread->call_end && record->end <= thread->call_end)
        return;
    call.start = record->start;
    call.end = thread->call_end = record->end;
    call.stack = innermost(thread)->stack;
    call.correlation = record->correlation;
    call.pid = thread->id.pid;
    call.tid = thread->id.tid;
    timeline_add(replay->timeline, &(TimelineEvent){TIMELINE_CALL, .call = call});
}

static void add_operation(Replay *replay, const Record *record, GpuOperation operation)
{
    const QueuingCall *call = &replay->calls[record->correlation % REMEMBERED_CALLS];
    bool queued = record->correlation && call->correlation == record->correlation;
    operation.start = record->start;
    operation.end = record->end;
    operation.size = record->size;
    operation.correlation = record->correlation;
    operation.pid = queued ? call->pid : replay->held->main_pid;
    operation.in_graph |= queued && call->of_graph;
    timeline_add(replay->timeline, &(TimelineEvent){TIMELINE_OPERATION, .operation = operation});
}

static bool add_record(Replay *replay, const Record *record, Error *error)
{
    const RecordKind *kind = replay->held->kinds.items[record->kind];
    if (kind->role == ROLE_GPU) {
        add_operation(replay, record, kind->operation);
        return true;
    }
    Thread *thread = &replay->threads[kind->thread];
    close_spans(replay, thread, record->start);
    if (kind->role == ROLE_CALL) {
        add_call(replay, thread, record, kind->call);
        return true;
    }
    sample_up_to(replay, thread, record->start);
    LIST_ADD(thread->open, span_within(replay, innermost(thread), kind, record->end));
    return thread->open.count <= TRACE_MOST_OPEN_SPANS ||
           fail(error, "%s has more spans open at once on a thread than the limit of %s.",
                replay->held->name, text_figure(TRACE_MOST_OPEN_SPANS).text);
}

bool held_trace_replay(HeldTrace *held, Timeline *timeline, int64_t *started, Error *error)
{
    Replay replay = {
        .held = held,
        .timeline = timeline,
        .threads = alloc_zeroed(held->threads.count, sizeof(Thread)),
        .calls = alloc_zeroed(REMEMBERED_CALLS, sizeof(QueuingCall)),
        .work_left = FREE_WORK + WORK_PER_EVENT * (int64_t)held->records.count,
    };
    for (size_t i = 0; i < held->threads.count; i++)
        replay.threads[i].id = held->threads.items[i];
    records_sort(&held->records);
    Record record = {0};
    bool more = records_take(&held->records, &record);
    int64_t last_end = *started = replay.tick = record.start;
    for (; more && replay.work_left > 0; more = records_take(&held->records, &record)) {
        last_end = record.end > last_end ? record.end : last_end;
        advance(&replay, record.start);
        if (!add_record(&replay, &record, error))
            break;
    }
    if (!failed(error))
        advance(&replay, last_end + 2 * TICK_NS);
    if (replay.work_left <= 0)
        fail(error, "%s has spans that overlap more than the limit of %d times for each event.",
             held->name, WORK_PER_EVENT);
    for (size_t i = 0; i < held->threads.count; i++)
        free(replay.threads[i].open.items);
    free(replay.threads);
    free(replay.calls);
    map_clear(&replay.stacks);
    return !failed(error);
}
