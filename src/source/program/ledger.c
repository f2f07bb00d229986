#include "source/program/ledger.h"

#include "model/sections/program.h"

#include <stdlib.h>

/* Events wait here until those that started before them have come in: the newer half is still a
 * second or so of a launch storm. */
#define MOST_PENDING ((size_t)1 << 19)
/* Start-up may hold this much of the operations and of the busy time. Kernels that first appear
 * later than that belong to another phase of the real work. */
#define MOST_STARTUP_SHARE 0.25

/* In the order in which they claim a moment. */
typedef enum {
    WORK_KERNEL,
    WORK_COMMUNICATION,
    WORK_LOCAL_COPY,
    WORK_LINK_COPY,
    WORK_PAGEABLE_COPY,
    WORK_KINDS
} Work;

typedef enum { TO, FROM, TO_PAGEABLE, FROM_PAGEABLE, SMALL, PEER, LOCAL, ROUTES } Route;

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
} Sum;

typedef struct {
    int64_t time, operations, busy_ns, work_ns[WORK_KINDS];
    Sum launches, short_gaps, long_gaps, copies[ROUTES];
} Totals;

/* A moment at which start-up may have ended: the first work, and each kernel's first launch. */
typedef struct {
    Totals before;
    int64_t longest_gap_ns; /* until the next mark */
} Mark;

struct Ledger {
    Tally *tally;
    LIST(TraceEvent) pending;
    LIST(Mark) marks;
    Totals totals;
    int64_t busy_until[WORK_KINDS], late_events;
};

Ledger *ledger_new(const KernelNames *names)
{
    Ledger *ledger = alloc_zeroed(1, sizeof *ledger);
    ledger->tally = tally_new(names);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    free(ledger->tally);
    free(ledger->pending.items);
    free(ledger->marks.items);
    free(ledger);
}

static void add_to(Sum *sum, int64_t ns, double bytes)
{
    *sum = (Sum){sum->count + 1, sum->ns + ns, sum->bytes + bytes};
}

/* Nothing starts between the totals' time and `time`. */
static void advance(Ledger *ledger, int64_t time)
{
    Totals *totals = &ledger->totals;
    for (Work work = 0; work < WORK_KINDS; work++) {
        int64_t end = ledger->busy_until[work] < time ? ledger->busy_until[work] : time;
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
    Mark *latest = &ledger->marks.items[ledger->marks.count - 1];
    if (gap > latest->longest_gap_ns)
        latest->longest_gap_ns = gap;
    totals->time = time;
}

static Work book_kernel(Ledger *ledger, const TraceEvent *kernel)
{
    Counted counted = tally_add(ledger->tally, kernel);
    if (counted.new_name)
        LIST_ADD(ledger->marks, (Mark){.before = ledger->totals});
    if (counted.communicates)
        return WORK_COMMUNICATION;
    add_to(&ledger->totals.launches, kernel->end - kernel->start, 0);
    return WORK_KERNEL;
}

static Route route_of(const TraceEvent *copy)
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

static Work book_copy(Ledger *ledger, const TraceEvent *copy)
{
    Route route = route_of(copy);
    add_to(&ledger->totals.copies[route], copy->end - copy->start, copy->size);
    if (route == TO_PAGEABLE || route == FROM_PAGEABLE)
        return WORK_PAGEABLE_COPY;
    return route == LOCAL ? WORK_LOCAL_COPY : WORK_LINK_COPY;
}

static void book(Ledger *ledger, const TraceEvent *event)
{
    if (ledger->marks.count == 0) {
        ledger->totals.time = event->start;
        LIST_ADD(ledger->marks, (Mark){.before = ledger->totals});
    }
    ledger->late_events += event->start < ledger->totals.time;
    advance(ledger, event->start);
    Work work = event->kind == EVENT_KERNEL ? book_kernel(ledger, event) : book_copy(ledger, event);
    ledger->totals.operations++;
    if (event->end > ledger->busy_until[work])
        ledger->busy_until[work] = event->end;
}

static int earlier_first(const void *a, const void *b)
{
    int64_t first = ((const TraceEvent *)a)->start, second = ((const TraceEvent *)b)->start;
    return (first > second) - (first < second);
}

static void book_oldest(Ledger *ledger, size_t count)
{
    TraceEvent *events = ledger->pending.items;
    qsort(events, ledger->pending.count, sizeof *events, earlier_first);
    for (size_t i = 0; i < count; i++)
        book(ledger, &events[i]);
    ledger->pending.count -= count;
    memmove(events, events + count, ledger->pending.count * sizeof *events);
}

void ledger_add(Ledger *ledger, const TraceEvent *event)
{
    if (ledger->pending.count == MOST_PENDING)
        book_oldest(ledger, MOST_PENDING / 2);
    LIST_ADD(ledger->pending, *event);
}

/* A loop repeats its kernels, so start-up lasts while new ones keep appearing. */
static size_t steady_mark(const Ledger *ledger)
{
    size_t last = 0;
    for (size_t i = 1; i < ledger->marks.count; i++) {
        const Totals *before = &ledger->marks.items[i].before;
        if (before->operations <= MOST_STARTUP_SHARE * ledger->totals.operations &&
            before->busy_ns <= MOST_STARTUP_SHARE * ledger->totals.busy_ns)
            last = i;
    }
    return last;
}

static void record_sum(Facts *facts, const char *count, const char *seconds, Sum from, Sum to)
{
    member_set_number(facts, count, to.count - from.count);
    member_set_number(facts, seconds, (to.ns - from.ns) / 1e9);
}

static void record_copies(Facts *use, const Totals *from, const Totals *to)
{
    json_t *copies = json_object();
    for (Route route = 0; route < ROUTES; route++)
        if (to->copies[route].count > from->copies[route].count) {
            json_t *sum = json_object();
            record_sum(sum, "count", "seconds", from->copies[route], to->copies[route]);
            member_set_number(sum, "bytes", to->copies[route].bytes - from->copies[route].bytes);
            member_set(copies, route_names[route], sum);
        }
    member_set(use, USE_COPIES, copies);
}

static void record_split(Facts *use, const Totals *from, const Totals *to)
{
    double work[WORK_KINDS];
    for (Work kind = 0; kind < WORK_KINDS; kind++)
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

Phases ledger_record(Ledger *ledger, Facts *use)
{
    book_oldest(ledger, ledger->pending.count);
    int64_t last_end = 0;
    for (Work work = 0; work < WORK_KINDS; work++)
        if (ledger->busy_until[work] > last_end)
            last_end = ledger->busy_until[work];
    advance(ledger, last_end);

    size_t steady = steady_mark(ledger);
    const Totals *from = &ledger->marks.items[steady].before, *to = &ledger->totals;
    double longest_gap_ns = 0;
    for (size_t i = steady; i < ledger->marks.count; i++)
        longest_gap_ns = fmax(longest_gap_ns, ledger->marks.items[i].longest_gap_ns);
    record_split(use, from, to);
    member_set_number(use, USE_LONGEST_GAP_SECONDS, longest_gap_ns / 1e9);
    record_copies(use, from, to);
    tally_record(ledger->tally, use);
    return (Phases){.first_work = ledger->marks.items[0].before.time / 1e9,
                    .steady_from = from->time / 1e9,
                    .steady_to = to->time / 1e9,
                    .late_events = ledger->late_events};
}
