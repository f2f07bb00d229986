#include "source/timeline/idle_sums.h"

#include "source/timeline/place_votes.h"
#include "source/timeline/places.h"

#define MOST_LISTED 40
/* Kernels that are already queued follow each other within this time. */
#define QUEUED_GAP_NS 4000
/* The host's clock and the GPU's agree to about this. */
#define CLOCK_SLACK_NS 5000
/* Of a gap after a wait, this much is the cost of waking up and launching again. */
#define LONGEST_RESTART_SECONDS 150e-6
/* Less is a loss, a flag or a token, and not data. */
#define SIZEABLE_BYTES 2048
#define SCALAR_BYTES 16
/* A sample that is longer stands for a thread that slept all through it. */
#define LONGEST_SAMPLE_NS 20000000

/* From the end of the kernels under way to the start of the next. */
typedef struct {
    int64_t start, end, busy_since;
    double copy_seconds;
    double fetched_bytes, sent_bytes;
    const Stack *ender; /* that of a launch or a copy which ended it, if known */
    const Stack *fetcher;
    bool slow;
} Gap;

static double gap_seconds(const Gap *gap)
{
    return (gap->end - gap->start) / 1e9;
}

static double overlap_seconds(const Gap *gap, int64_t start, int64_t end)
{
    return fmax(0, (end < gap->end ? end : gap->end) - (start > gap->start ? start : gap->start)) /
           1e9;
}

static void charge(IdleSums *sums, const Gap *gap, Doing doing, ThreadState state, double seconds)
{
    bool brief = gap_seconds(gap) < BRIEF_GAP_SECONDS;
    double copying = seconds * gap->copy_seconds / gap_seconds(gap);
    /* A function that is named for loading or saving may well launch kernels too. */
    if (brief && doing.by_context && gap->fetched_bytes + gap->sent_bytes < SIZEABLE_BYTES)
        doing.activity = ACTIVITY_OTHER;
    sums->brief_votes += brief ? seconds - copying : 0;
    spot_add(spots_at(&sums->spots, doing, brief),
             &(Spot){.seconds = seconds - copying,
                     .copy_seconds = copying,
                     .in_slow_steps = gap->slow ? seconds : 0,
                     .running = state == THREAD_RUNNING ? seconds : 0,
                     .sleeping = state == THREAD_SLEEPING ? seconds : 0,
                     .on_disk = state == THREAD_ON_DISK ? seconds : 0,
                     .fetched = gap->fetched_bytes >= SIZEABLE_BYTES ? seconds : 0,
                     .sent = gap->sent_bytes >= SIZEABLE_BYTES ? seconds : 0});
}

/* Most brief gaps hold no sample. One that does stands for the others, with the sample's length. */
static double vote_of(const Gap *gap, const StackSample *sample)
{
    int64_t length = sample->end - sample->start;
    if (sample->exact || length > LONGEST_SAMPLE_NS || gap->end - gap->start > 4 * length)
        return overlap_seconds(gap, sample->start, sample->end);
    return sample->at >= gap->start && sample->at < gap->end ? length / 1e9 : 0;
}

static void charge_samples(IdleSums *sums, const Stretch *stretch, const Gap *gap)
{
    const StackSample *samples = stretch->samples.items;
    size_t first = stretch_sample_after(stretch, gap->start), last = first;
    bool brief = gap_seconds(gap) < BRIEF_GAP_SECONDS;
    double votes = 0, overlap = 0;
    for (; last < stretch->samples.count && samples[last].start < gap->end; last++) {
        votes += vote_of(gap, &samples[last]);
        overlap += overlap_seconds(gap, samples[last].start, samples[last].end);
    }
    for (size_t i = first; i < last && overlap > 0; i++) {
        const StackSample *sample = &samples[i];
        double share = votes > 0 ? vote_of(gap, sample) / votes
                                 : overlap_seconds(gap, sample->start, sample->end) / overlap;
        double seconds = brief ? vote_of(gap, sample) : share * gap_seconds(gap);
        if (seconds > 0)
            charge(sums, gap, sample_doing(&stretch->lookups->activities, sample), sample->state,
                   seconds);
    }
    if (overlap == 0 && !brief) {
        Doing doing = {.place = stack_place(gap->ender), .activity = ACTIVITY_OTHER};
        charge(sums, gap, doing, THREAD_UNKNOWN, gap_seconds(gap));
        spots_at(&sums->spots, doing, false)->spells++;
    }
}

static void charge_gap(IdleSums *sums, const Stretch *stretch, const Gap *gap)
{
    bool brief = gap_seconds(gap) < BRIEF_GAP_SECONDS;
    if (!brief && stretch_seconds_elsewhere(stretch, gap->start, gap->end) > gap_seconds(gap) / 2) {
        charge(sums, gap, (Doing){.activity = ACTIVITY_OTHER_GPU}, THREAD_UNKNOWN,
               gap_seconds(gap));
    } else if (stretch->samples.count > 0) {
        charge_samples(sums, stretch, gap);
    } else if (!brief || gap->ender) {
        Doing doing = {.place = stack_place(gap->ender), .activity = ACTIVITY_OTHER};
        charge(sums, gap, doing, THREAD_UNKNOWN, gap_seconds(gap));
        spots_at(&sums->spots, doing, brief)->spells++;
    }
}

/* The last one that was taken at or before this time, or NULL. */
static const StackSample *sample_before(const Stretch *stretch, int64_t time)
{
    size_t position = stretch_sample_after(stretch, time);
    if (position < stretch->samples.count &&
        (stretch->samples.items[position].exact ? stretch->samples.items[position].start
                                                : stretch->samples.items[position].at) <= time)
        position++;
    return position > 0 ? &stretch->samples.items[position - 1] : NULL;
}

/* A short call is seldom caught by a sample, so one that is counts for more. */
static void tally(CallTally *calls, const Stretch *stretch, const HostCall *call,
                  double idle_seconds)
{
    calls->count++;
    calls->seconds += (call->end - call->start) / 1e9;
    calls->idle_seconds += idle_seconds;
    const StackSample *sample = call->stack ? NULL : sample_before(stretch, call->end);
    if (call->stack)
        place_votes_add(&calls->places, stack_place(call->stack), idle_seconds);
    else if (sample && (sample->exact || sample->at >= call->start))
        place_votes_add(&calls->places, stack_place(sample->stack),
                        idle_seconds * (sample->exact
                                            ? 1
                                            : fmax(1, (double)(sample->end - sample->start) /
                                                          (call->end - call->start + 1))));
}

/* Where the calls are not recorded, a wait shows in a copy to the host or in the stack. It lasted
 * as long as the thread stood still. */
static bool infer_wait(const Stretch *stretch, const Gap *gap, HostCall *wait)
{
    *wait = (HostCall){.start = gap->start - CLOCK_SLACK_NS,
                       .end = gap->start + CLOCK_SLACK_NS,
                       .stack = gap->fetcher};
    const StackSample *sample = sample_before(stretch, wait->end);
    if (!sample || sample->at < gap->busy_since)
        return gap->fetched_bytes > 0;
    const char *activity = activity_of_stack(&stretch->lookups->activities, sample->stack).activity;
    if (gap->fetched_bytes == 0 && !text_equal(activity, ACTIVITY_WAITING))
        return false;
    for (const StackSample *each = sample;
         each->stack == sample->stack && each->at >= gap->busy_since; each--) {
        wait->start = each->at < wait->start ? each->at : wait->start;
        if (each == stretch->samples.items)
            break;
    }
    return true;
}

static void charge_calls(IdleSums *sums, const Stretch *stretch, const Gap *gap)
{
    HostCall wait = {.end = -1};
    int64_t from = gap->start - CLOCK_SLACK_NS;
    for (size_t i = stretch_call_after(stretch, from > gap->busy_since ? from : gap->busy_since);
         i < stretch->calls.count && stretch->calls.items[i].end <= gap->end; i++) {
        const HostCall *call = &stretch->calls.items[i];
        double idle = overlap_seconds(gap, call->start, call->end);
        bool blocked = call->start < from || gap->fetched_bytes > 0;
        sums->failed_allocations += call->kind == CALL_ALLOCATE && call->failed;
        if (call->kind == CALL_ALLOCATE)
            tally(&sums->allocations, stretch, call, idle);
        else if (call->kind == CALL_FREE)
            tally(&sums->frees, stretch, call, idle);
        else if (call->kind == CALL_LOAD_CODE)
            tally(&sums->code_loads, stretch, call, idle);
        else if ((call->kind == CALL_WAIT || blocked) && wait.end < 0)
            wait = *call;
        else if (call->kind == CALL_WAIT && call->start - wait.end < CLOCK_SLACK_NS)
            wait.end = call->end;
    }
    if (wait.end >= 0 || (stretch->calls.count == 0 && infer_wait(stretch, gap, &wait))) {
        wait.start = wait.start > gap->busy_since ? wait.start : gap->busy_since;
        tally(&sums->waits, stretch, &wait,
              fmin(gap_seconds(gap) - gap->copy_seconds, LONGEST_RESTART_SECONDS));
    }
}

static bool compiles_at(const Stretch *stretch, int64_t time)
{
    const StackSample *sample = sample_before(stretch, time);
    return sample && text_equal(sample_doing(&stretch->lookups->activities, sample).activity,
                                ACTIVITY_COMPILING);
}

static void add_gap(IdleSums *sums, const Stretch *stretch, Gap *gap)
{
    gap->copy_seconds = fmin(gap->copy_seconds, gap_seconds(gap));
    double idle = gap_seconds(gap) - gap->copy_seconds;
    sums->idle_seconds += idle;
    sums->copy_seconds += gap->copy_seconds;
    if (gap->end - gap->start <= QUEUED_GAP_NS)
        return;
    if (gap_seconds(gap) < BRIEF_GAP_SECONDS) {
        sums->brief_seconds += idle;
        sums->brief_gaps++;
    }
    /* Work that starts from an idle GPU while the thread compiles is the compiler's own trials. */
    if (gap->end - gap->start > 2 * QUEUED_GAP_NS && compiles_at(stretch, gap->busy_since) &&
        compiles_at(stretch, gap->end))
        sums->tuning_seconds += (gap->start - gap->busy_since) / 1e9 + gap->copy_seconds;
    charge_gap(sums, stretch, gap);
    charge_calls(sums, stretch, gap);
}

static void add_copy(Gap *gap, const Work *copy)
{
    const GpuOperation *operation = copy->operation;
    if (operation->end <= gap->start)
        return;
    gap->copy_seconds +=
        (operation->end - (operation->start > gap->start ? operation->start : gap->start)) / 1e9;
    if (operation->kind == OPERATION_FROM_DEVICE) {
        gap->fetched_bytes += fmax(1, operation->size);
        gap->fetcher = gap->fetcher ?: copy->launcher;
    } else if (operation->kind == OPERATION_TO_DEVICE) {
        gap->sent_bytes += operation->size;
        gap->ender = gap->ender ?: copy->launcher;
    }
}

/* Numbers that are fetched one by one are so many waits, with no kernel between them. */
static bool fetches_again(const Gap *gap, const GpuOperation *copy)
{
    return copy->kind == OPERATION_FROM_DEVICE && copy->size <= SCALAR_BYTES &&
           gap->fetched_bytes > 0 && copy->start > gap->start &&
           (copy->start - gap->start) / 1e9 < BRIEF_GAP_SECONDS;
}

static void count_spells(IdleSums *sums, const Stretch *stretch, int64_t start, int64_t end)
{
    for (size_t i =
             stretch_sample_after(stretch, start > sums->latest_time ? start : sums->latest_time);
         i < stretch->samples.count && stretch->samples.items[i].start < end; i++) {
        const StackSample *sample = &stretch->samples.items[i];
        Doing doing = sample_doing(&stretch->lookups->activities, sample);
        /* A compiler runs the job's functions as it traces them, and so moves between lines. */
        bool same_activity = text_equal(doing.activity, sums->latest.activity);
        bool same_line =
            doing.place == sums->latest.place ||
            (doing.place && sums->latest.place && doing.place->line == sums->latest.place->line);
        if (!same_activity || (!same_line && text_equal(doing.activity, ACTIVITY_OTHER)))
            spots_at(&sums->spots, doing, false)->spells++;
        sums->latest = doing;
        sums->latest_time = sample->end;
    }
}

void idle_sums_add(IdleSums *sums, const Stretch *stretch, WorkSpan span)
{
    int64_t start = stretch_time(stretch, span.first);
    Gap gap = {.start = start, .busy_since = start, .slow = span.slow};
    for (size_t i = span.first; i <= span.last; i++) {
        const Work *work = &stretch->work.items[i];
        if (!operation_computes(work->operation) && i < span.last) {
            if (fetches_again(&gap, work->operation)) {
                gap.end = work->operation->start;
                add_gap(sums, stretch, &gap);
                gap = (Gap){.start = gap.end, .busy_since = gap.end, .slow = span.slow};
            }
            add_copy(&gap, work);
            continue;
        }
        gap.end = work->operation->start;
        gap.ender = gap.ender ?: work->launcher;
        if (gap.end > gap.start)
            add_gap(sums, stretch, &gap);
        gap =
            (Gap){.start = work->operation->end > gap.start ? work->operation->end : gap.start,
                  .busy_since = gap.end - gap.start > 2 * QUEUED_GAP_NS ? gap.end : gap.busy_since,
                  .slow = span.slow};
    }
    count_spells(sums, stretch, start, stretch_time(stretch, span.last));
}

bool idle_sums_mostly_compiling(const IdleSums *sums)
{
    double seconds = 0;
    FOR_EACH_IN_MAP(Spot, spot, sums->spots)
        seconds += doing_compiles(spot->doing) ? spot->seconds : 0;
    return seconds > sums->idle_seconds / 2;
}

static IdleCalls calls_of(const CallTally *calls, SourceLines *lines)
{
    return (IdleCalls){calls->count, calls->seconds, calls->idle_seconds,
                       place_votes_top(&calls->places, lines)};
}

json_t *idle_sums_to_json(const IdleSums *sums, SourceLines *lines)
{
    double scale = sums->brief_votes > 0 ? sums->brief_seconds / sums->brief_votes : 0;
    JobIdle idle = {.brief_seconds = sums->brief_seconds,
                    .brief_gaps = sums->brief_gaps,
                    .spots = spots_list(&sums->spots, MOST_LISTED, scale, lines),
                    .waits = calls_of(&sums->waits, lines),
                    .allocations = calls_of(&sums->allocations, lines),
                    .frees = calls_of(&sums->frees, lines),
                    .code_loads = calls_of(&sums->code_loads, lines),
                    .failed_allocations = sums->failed_allocations,
                    .tuning_seconds = sums->tuning_seconds};
    json_t *json = fields_write(job_idle_fields, &idle);
    fields_clear(job_idle_fields, &idle);
    return json;
}

void idle_sums_clear(IdleSums *sums)
{
    map_clear(&sums->spots);
    map_clear(&sums->waits.places);
    map_clear(&sums->allocations.places);
    map_clear(&sums->frees.places);
    map_clear(&sums->code_loads.places);
}
