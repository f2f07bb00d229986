#include "source/program/timeline.h"

#include "model/sections/program.h"

#include <stdlib.h>

/* Events arrive out of order, so this many are held back and sorted. Half of them are a second or
 * so of the fastest launches. */
#define MOST_PENDING ((size_t)1 << 19)
/* Start-up may hold this much of the operations and of the busy time. Kernels that first appear
 * later than that belong to another phase of the real work. */
#define MOST_STARTUP_SHARE 0.25

/* Where several run at once, the time counts for the first of them. */
typedef enum {
    WORK_KERNEL,
    WORK_COMMUNICATION,
    WORK_LOCAL_COPY,
    WORK_LINK_COPY,
    WORK_PAGEABLE_COPY,
    WORK_KINDS
} WorkKind;

typedef enum { TO, FROM, TO_PAGEABLE, FROM_PAGEABLE, SMALL, PEER, LOCAL, ROUTES } CopyKind;

static const char *const route_names[ROUTES] = {COPY_TO_DEVICE,
                                                COPY_FROM_DEVICE,
                                                COPY_TO_DEVICE_PAGEABLE,
                                                COPY_FROM_DEVICE_PAGEABLE,
                                                COPY_SMALL,
                                                COPY_PEER,
                                                COPY_LOCAL};

typedef struct {
    int64_t count, ns;
    double bytes;
} EventSum;

typedef struct {
    int64_t time, operations, busy_ns, work_ns[WORK_KINDS];
    EventSum launches, short_gaps, long_gaps, copies[ROUTES];
} TimelineTotals;

/* A moment at which start-up may have ended: the first work, and each kernel's first launch. */
typedef struct {
    TimelineTotals before;
    int64_t longest_gap_ns; /* until the next mark */
} StartupMark;

struct GpuTimeline {
    KernelStats *stats;
    LIST(TraceEvent) pending;
    LIST(StartupMark) marks;
    TimelineTotals totals;
    int64_t busy_until[WORK_KINDS], late_events;
};

GpuTimeline *gpu_timeline_new(const KernelNames *names)
{
    GpuTimeline *timeline = alloc_zeroed(1, sizeof *timeline);
    timeline->stats = kernel_stats_new(names);
    return timeline;
}

void gpu_timeline_free(GpuTimeline *timeline)
{
    free(timeline->stats);
    free(timeline->pending.items);
    free(timeline->marks.items);
    free(timeline);
}

static void add_to(EventSum *sum, int64_t ns, double bytes)
{
    *sum = (EventSum){sum->count + 1, sum->ns + ns, sum->bytes + bytes};
}

/* Adds up the time until `time`, before which no further work starts. */
static void advance(GpuTimeline *timeline, int64_t time)
{
    TimelineTotals *totals = &timeline->totals;
    for (WorkKind work = 0; work < WORK_KINDS; work++) {
        int64_t end = timeline->busy_until[work] < time ? timeline->busy_until[work] : time;
        if (end > totals->time) {
            totals->work_ns[work] += end - totals->time;
            totals->busy_ns += end - totals->time;
            totals->time = end;
        }
    }
    int64_t gap = time - totals->time;
    if (gap <= 0)
        return;
    add_to(gap * 1e-9 <= SHORT_GAP_SECONDS ? &totals->short_gaps : &totals->long_gaps, gap, 0);
    StartupMark *latest = &timeline->marks.items[timeline->marks.count - 1];
    if (gap > latest->longest_gap_ns)
        latest->longest_gap_ns = gap;
    totals->time = time;
}

static WorkKind add_kernel(GpuTimeline *timeline, const TraceEvent *kernel)
{
    CountedKernel counted = kernel_stats_add(timeline->stats, kernel);
    if (counted.new_name)
        LIST_ADD(timeline->marks, (StartupMark){.before = timeline->totals});
    if (counted.communicates)
        return WORK_COMMUNICATION;
    add_to(&timeline->totals.launches, kernel->end - kernel->start, 0);
    return WORK_KERNEL;
}

static CopyKind route_of(const TraceEvent *copy)
{
    if (copy->kind == EVENT_LOCAL_COPY)
        return LOCAL;
    if (copy->kind == EVENT_PEER_COPY)
        return PEER;
    if (copy->size < SMALL_COPY_BYTES)
        return SMALL;
    if (copy->kind == EVENT_TO_DEVICE)
        return copy->pageable ? TO_PAGEABLE : TO;
    return copy->pageable ? FROM_PAGEABLE : FROM;
}

static WorkKind add_copy(GpuTimeline *timeline, const TraceEvent *copy)
{
    CopyKind route = route_of(copy);
    add_to(&timeline->totals.copies[route], copy->end - copy->start, copy->size);
    if (route == TO_PAGEABLE || route == FROM_PAGEABLE)
        return WORK_PAGEABLE_COPY;
    return route == LOCAL ? WORK_LOCAL_COPY : WORK_LINK_COPY;
}

static void book(GpuTimeline *timeline, const TraceEvent *event)
{
    if (timeline->marks.count == 0) {
        timeline->totals.time = event->start;
        LIST_ADD(timeline->marks, (StartupMark){.before = timeline->totals});
    }
    timeline->late_events += event->start < timeline->totals.time;
    advance(timeline, event->start);
    WorkKind work =
        event->kind == EVENT_KERNEL ? add_kernel(timeline, event) : add_copy(timeline, event);
    timeline->totals.operations++;
    if (event->end > timeline->busy_until[work])
        timeline->busy_until[work] = event->end;
}

static int earlier_first(const void *a, const void *b)
{
    int64_t first = ((const TraceEvent *)a)->start, second = ((const TraceEvent *)b)->start;
    return (first > second) - (first < second);
}

static void book_oldest(GpuTimeline *timeline, size_t count)
{
    TraceEvent *events = timeline->pending.items;
    qsort(events, timeline->pending.count, sizeof *events, earlier_first);
    for (size_t i = 0; i < count; i++)
        book(timeline, &events[i]);
    timeline->pending.count -= count;
    memmove(events, events + count, timeline->pending.count * sizeof *events);
}

void gpu_timeline_add(GpuTimeline *timeline, const TraceEvent *event)
{
    if (timeline->pending.count == MOST_PENDING)
        book_oldest(timeline, MOST_PENDING / 2);
    LIST_ADD(timeline->pending, *event);
}

/* A loop repeats its kernels, so start-up lasts while new ones keep appearing. */
static size_t steady_mark(const GpuTimeline *timeline)
{
    size_t last = 0;
    for (size_t i = 1; i < timeline->marks.count; i++) {
        const TimelineTotals *before = &timeline->marks.items[i].before;
        if (before->operations <= MOST_STARTUP_SHARE * timeline->totals.operations &&
            before->busy_ns <= MOST_STARTUP_SHARE * timeline->totals.busy_ns)
            last = i;
    }
    return last;
}

static void record_sum(Facts *facts, const char *count, const char *seconds, EventSum from,
                       EventSum to)
{
    member_set_number(facts, count, to.count - from.count);
    member_set_number(facts, seconds, (to.ns - from.ns) / 1e9);
}

static void record_copies(Facts *use, const TimelineTotals *from, const TimelineTotals *to)
{
    json_t *copies = json_object();
    for (CopyKind route = 0; route < ROUTES; route++)
        if (to->copies[route].count > from->copies[route].count) {
            json_t *sum = json_object();
            record_sum(sum, "count", "seconds", from->copies[route], to->copies[route]);
            member_set_number(sum, "bytes", to->copies[route].bytes - from->copies[route].bytes);
            member_set(copies, route_names[route], sum);
        }
    member_set(use, USE_COPIES, copies);
}

static void record_split(Facts *use, const TimelineTotals *from, const TimelineTotals *to)
{
    double work[WORK_KINDS];
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        work[kind] = to->work_ns[kind] - from->work_ns[kind];
    member_set_number(use, USE_KERNEL_SECONDS, work[WORK_KERNEL] / 1e9);
    member_set_number(use, USE_COMMUNICATION_SECONDS, work[WORK_COMMUNICATION] / 1e9);
    member_set_number(use, USE_COPY_SECONDS,
                      (work[WORK_LOCAL_COPY] + work[WORK_LINK_COPY] + work[WORK_PAGEABLE_COPY]) /
                          1e9);
    member_set_number(use, USE_IDLE_SECONDS,
                      (to->time - from->time - (to->busy_ns - from->busy_ns)) / 1e9);
    member_set_number(use, USE_PAGEABLE_SECONDS, work[WORK_PAGEABLE_COPY] / 1e9);
    member_set_number(use, USE_LOCAL_COPY_SECONDS, work[WORK_LOCAL_COPY] / 1e9);
    record_sum(use, USE_LAUNCHES, USE_LAUNCH_SECONDS, from->launches, to->launches);
    record_sum(use, USE_SHORT_GAPS, USE_SHORT_GAP_SECONDS, from->short_gaps, to->short_gaps);
    record_sum(use, USE_LONG_GAPS, USE_LONG_GAP_SECONDS, from->long_gaps, to->long_gaps);
}

RunPhases gpu_timeline_record(GpuTimeline *timeline, Facts *use)
{
    book_oldest(timeline, timeline->pending.count);
    int64_t last_end = 0;
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        if (timeline->busy_until[work] > last_end)
            last_end = timeline->busy_until[work];
    advance(timeline, last_end);

    size_t steady = steady_mark(timeline);
    const TimelineTotals *from = &timeline->marks.items[steady].before, *to = &timeline->totals;
    double longest_gap_ns = 0;
    for (size_t i = steady; i < timeline->marks.count; i++)
        longest_gap_ns = fmax(longest_gap_ns, timeline->marks.items[i].longest_gap_ns);
    record_split(use, from, to);
    member_set_number(use, USE_LONGEST_GAP_SECONDS, longest_gap_ns / 1e9);
    record_copies(use, from, to);
    kernel_stats_record(timeline->stats, use);
    return (RunPhases){.first_work = timeline->marks.items[0].before.time / 1e9,
                       .steady_from = from->time / 1e9,
                       .steady_to = to->time / 1e9,
                       .late_events = timeline->late_events};
}
