#include "source/timeline/gpu_time.h"

#include "model/sections/program.h"

#include <stdlib.h>

#define MARKED_GAP_NS 20000000
#define MOST_MARKS 8192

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
    int64_t time, unseen_ns, operations, busy_ns, work_ns[WORK_KINDS];
    EventSum launches, short_gaps, long_gaps, copies[ROUTES];
} TimeTotals;

/* A moment at which start-up may have ended: the first work, each kernel's first launch, and the
 * end of each of the first long gaps. */
typedef struct {
    TimeTotals before;
    int64_t longest_gap_ns; /* until the next mark */
    bool new_kernel;
} StartupMark;

struct GpuTime {
    KernelStats stats;
    LIST(StartupMark) marks;
    TimeTotals totals;
    int64_t busy_until[WORK_KINDS];
    bool interrupted;
};

GpuTime *gpu_time_new(void)
{
    return alloc_zeroed(1, sizeof(GpuTime));
}

void gpu_time_free(GpuTime *gpu)
{
    if (!gpu)
        return;
    kernel_stats_clear(&gpu->stats);
    free(gpu->marks.items);
    free(gpu);
}

static void add_to(EventSum *sum, int64_t ns, double bytes)
{
    *sum = (EventSum){sum->count + 1, sum->ns + ns, sum->bytes + bytes};
}

/* Adds up the time until `time`, before which no further work starts. */
static void advance(GpuTime *gpu, int64_t time)
{
    TimeTotals *totals = &gpu->totals;
    for (WorkKind work = 0; work < WORK_KINDS; work++) {
        int64_t end = gpu->busy_until[work] < time ? gpu->busy_until[work] : time;
        if (end > totals->time) {
            totals->work_ns[work] += end - totals->time;
            totals->busy_ns += end - totals->time;
            totals->time = end;
        }
    }
    int64_t gap = time - totals->time;
    if (gap <= 0)
        return;
    totals->time = time;
    if (gpu->interrupted) {
        totals->unseen_ns += gap;
        return;
    }
    add_to(gap * 1e-9 <= SHORT_GAP_SECONDS ? &totals->short_gaps : &totals->long_gaps, gap, 0);
    StartupMark *latest = &gpu->marks.items[gpu->marks.count - 1];
    if (gap > latest->longest_gap_ns)
        latest->longest_gap_ns = gap;
    if (gap >= MARKED_GAP_NS && gpu->marks.count < MOST_MARKS)
        LIST_ADD(gpu->marks, (StartupMark){.before = *totals});
}

static WorkKind add_kernel(GpuTime *gpu, const GpuOperation *kernel)
{
    CountedKernel counted = kernel_stats_add(&gpu->stats, kernel);
    if (counted.new_name)
        LIST_ADD(gpu->marks, (StartupMark){.before = gpu->totals, .new_kernel = true});
    if (counted.communicates)
        return WORK_COMMUNICATION;
    add_to(&gpu->totals.launches, kernel->end - kernel->start, 0);
    return WORK_KERNEL;
}

static CopyKind route_of(const GpuOperation *copy)
{
    if (copy->kind == OPERATION_LOCAL_COPY)
        return LOCAL;
    if (copy->kind == OPERATION_PEER_COPY)
        return PEER;
    if (copy->kind == OPERATION_PAGE_IN || copy->kind == OPERATION_PAGE_OUT)
        return copy->kind == OPERATION_PAGE_IN ? TO : FROM;
    if (copy->size < SMALL_COPY_BYTES)
        return SMALL;
    if (copy->kind == OPERATION_TO_DEVICE)
        return copy->pageable ? TO_PAGEABLE : TO;
    return copy->pageable ? FROM_PAGEABLE : FROM;
}

static WorkKind add_copy(GpuTime *gpu, const GpuOperation *copy)
{
    CopyKind route = route_of(copy);
    add_to(&gpu->totals.copies[route], copy->end - copy->start, copy->size);
    if (route == TO_PAGEABLE || route == FROM_PAGEABLE)
        return WORK_PAGEABLE_COPY;
    return route == LOCAL ? WORK_LOCAL_COPY : WORK_LINK_COPY;
}

bool gpu_time_add(GpuTime *gpu, const GpuOperation *operation)
{
    if (gpu->marks.count == 0) {
        gpu->totals.time = operation->start;
        LIST_ADD(gpu->marks, (StartupMark){.before = gpu->totals});
    }
    bool in_time = operation->start >= gpu->totals.time;
    advance(gpu, operation->start);
    gpu->interrupted = false;
    WorkKind work =
        operation->kind == OPERATION_KERNEL ? add_kernel(gpu, operation) : add_copy(gpu, operation);
    gpu->totals.operations++;
    if (operation->end > gpu->busy_until[work])
        gpu->busy_until[work] = operation->end;
    return in_time;
}

void gpu_time_interrupt(GpuTime *gpu)
{
    gpu->interrupted = true;
}

double gpu_time_kernel_seconds(const GpuTime *gpu)
{
    return gpu->stats.seconds;
}

/* A loop repeats its kernels, so start-up lasts while new ones keep appearing, and until the
 * steps begin. What holds much of the work is another phase of the job, though. */
static size_t steady_mark(const GpuTime *gpu, WarmUp warm_up)
{
    size_t last = 0;
    for (size_t i = 1; i < gpu->marks.count; i++) {
        const TimeTotals *before = &gpu->marks.items[i].before;
        bool little_work = before->busy_ns <= MOST_WARM_UP_SHARE * gpu->totals.busy_ns;
        bool few_operations = before->operations <= MOST_WARM_UP_SHARE * gpu->totals.operations;
        double idle_ns = before->time - gpu->marks.items[0].before.time - before->busy_ns;
        bool compiled = warm_up.compiling_seconds > idle_ns / 2e9;
        bool before_steps = before->time <= warm_up.end && (few_operations || compiled) &&
                            (little_work || idle_ns > before->busy_ns);
        if (before_steps || (gpu->marks.items[i].new_kernel && little_work && few_operations))
            last = i;
    }
    return last;
}

static void record_sum(Facts *facts, const char *count, const char *seconds, EventSum from,
                       EventSum to, double scale)
{
    member_set_number(facts, count, round((to.count - from.count) * scale));
    member_set_number(facts, seconds, (to.ns - from.ns) * scale / 1e9);
}

static void record_copies(Facts *use, const TimeTotals *from, const TimeTotals *to, double scale)
{
    json_t *copies = json_object();
    for (CopyKind route = 0; route < ROUTES; route++)
        if (to->copies[route].count > from->copies[route].count) {
            json_t *sum = json_object();
            record_sum(sum, "count", "seconds", from->copies[route], to->copies[route], scale);
            member_set_number(sum, "bytes",
                              round((to->copies[route].bytes - from->copies[route].bytes) * scale));
            member_set(copies, route_names[route], sum);
        }
    member_set(use, USE_COPIES, copies);
}

static void record_split(Facts *use, const TimeTotals *from, const TimeTotals *to, double scale)
{
    double work[WORK_KINDS];
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        work[kind] = (to->work_ns[kind] - from->work_ns[kind]) * scale;
    member_set_number(use, USE_KERNEL_SECONDS, work[WORK_KERNEL] / 1e9);
    member_set_number(use, USE_COMMUNICATION_SECONDS, work[WORK_COMMUNICATION] / 1e9);
    member_set_number(use, USE_COPY_SECONDS,
                      (work[WORK_LOCAL_COPY] + work[WORK_LINK_COPY] + work[WORK_PAGEABLE_COPY]) /
                          1e9);
    member_set_number(use, USE_IDLE_SECONDS,
                      fmax(0, to->time - from->time - (to->busy_ns - from->busy_ns) * scale) / 1e9);
    member_set_number(use, USE_PAGEABLE_SECONDS, work[WORK_PAGEABLE_COPY] / 1e9);
    member_set_number(use, USE_LOCAL_COPY_SECONDS, work[WORK_LOCAL_COPY] / 1e9);
    record_sum(use, USE_LAUNCHES, USE_LAUNCH_SECONDS, from->launches, to->launches, scale);
    record_sum(use, USE_SHORT_GAPS, USE_SHORT_GAP_SECONDS, from->short_gaps, to->short_gaps, scale);
    record_sum(use, USE_LONG_GAPS, USE_LONG_GAP_SECONDS, from->long_gaps, to->long_gaps, scale);
}

void gpu_time_record(GpuTime *gpu, int64_t started, bool has_startup, WarmUp warm_up, Facts *use)
{
    int64_t last_end = 0;
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        if (gpu->busy_until[work] > last_end)
            last_end = gpu->busy_until[work];
    advance(gpu, last_end);

    size_t steady = has_startup ? steady_mark(gpu, warm_up) : 0;
    const TimeTotals *from = &gpu->marks.items[steady].before, *to = &gpu->totals;
    double longest_gap_ns = 0;
    for (size_t i = steady; i < gpu->marks.count; i++)
        longest_gap_ns = fmax(longest_gap_ns, gpu->marks.items[i].longest_gap_ns);
    double all = to->time - from->time, seen = all - (to->unseen_ns - from->unseen_ns);
    double scale = seen > 0 ? all / seen : 1;
    member_set_number(use, USE_FIRST_WORK_SECONDS,
                      fmax(0, gpu->marks.items[0].before.time - started) / 1e9);
    member_set_number(use, USE_STARTUP_SECONDS, fmax(0, from->time - started) / 1e9);
    member_set_number(use, USE_STEADY_SECONDS, all / 1e9);
    member_set_number(use, USE_TRACED_SHARE, 1 / scale);
    record_split(use, from, to, scale);
    member_set_number(use, USE_LONGEST_GAP_SECONDS, longest_gap_ns / 1e9);
    record_copies(use, from, to, scale);
    kernel_stats_record(&gpu->stats, scale, use);
}
