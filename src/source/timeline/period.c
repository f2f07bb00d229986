/* A landmark is a kernel that can be told from the others by its name, its grid or the two before
 * it. One that comes at even distances marks a period. There are often several periods, as layers
 * repeat within a step and steps within an epoch, so the search climbs from the shortest to the one
 * that a user would call a step. */
#include "source/timeline/period.h"

#include "source/timeline/idle_sums.h"

#include <stdlib.h>

#define MOST_LANDMARKS 16384
#define LEAST_STEPS 2
/* Distances within these factors of the usual one are even, and nearly so. */
#define EVEN 1.12
#define NEARLY_EVEN 1.6
#define NEARLY_EVEN_WEIGHT 0.6
#define LEAST_EVENNESS 0.55
#define LEAST_STEP_SHARE 0.2
#define LESS_EVEN 0.9
#define CLEARLY_BETTER 1.02
/* Of the best landmark's time. */
#define LEAST_COVER 0.5
/* A pause within a brief loop does not make that loop the job. */
#define LONGEST_COUNTED 10
/* Steps are the job if they hold most of its work, or if they end it and take this much of its
 * time, since compiling and tuning may well take the rest. */
#define LEAST_FINAL_SHARE 0.03
/* A longer period is the step if this much of its work is not in the shorter one; or, where the
 * shorter one has neither an optimizer nor a copy to or from the host, the second share. */
#define MUCH_NEW_WORK 0.25
#define SOME_NEW_WORK 0.005
#define MOST_PERIODS 0.8
#define MOST_LAYERS 160
#define MOST_OPTIMIZERS 8

enum { BY_NAME, BY_GRID, BY_NEIGHBOURS, WAYS };

typedef struct {
    const char *names[3];
    uint64_t detail;
} LandmarkKey;

/* One that the work holds, by its position there. */
typedef struct {
    size_t position;
    size_t breaks; /* before it */
} LaunchPosition;

typedef struct {
    LIST(uint32_t) launches;
    double seconds; /* of its kernels */
    bool by_name, optimizes;
    double distance, evenness, cover_seconds;
} Landmark;

typedef struct {
    const Stretch *stretch;
    LIST(LaunchPosition) launches;
    Map landmarks;
} PeriodSearch;

/* Copies come and go with checkpoints and logging, so they count only where there is little else.
 */
static void list_launches(PeriodSearch *search)
{
    size_t kernels = 0, breaks = 0;
    FOR_EACH(work, search->stretch->work)
        kernels += work.kind != NULL;
    FOR_EACH(work, search->stretch->work) {
        breaks += work.after_break;
        if (work.kind || (kernels <= LEAST_STEPS && work.operation->kind < OPERATION_PAGE_IN))
            LIST_ADD(search->launches, (LaunchPosition){work_position, breaks});
    }
}

static const Work *work_at(const PeriodSearch *search, size_t launch)
{
    return &search->stretch->work.items[search->launches.items[launch].position];
}

static void note_launch(PeriodSearch *search, size_t launch, int way)
{
    const Work *work = work_at(search, launch);
    LandmarkKey key = {{work->operation->name}, (uint64_t)way << 4 | work->operation->kind};
    if (way == BY_GRID)
        key.detail |= work->operation->size << 8;
    for (size_t back = 1; way == BY_NEIGHBOURS && back < COUNT_OF(key.names) && back <= launch;
         back++)
        key.names[back] = work_at(search, launch - back)->operation->name;
    if (map_count(&search->landmarks) == MOST_LANDMARKS &&
        !map_find(&search->landmarks, &key, sizeof key))
        return;
    Landmark *landmark = map_at(&search->landmarks, &key, sizeof key, sizeof *landmark);
    LIST_ADD(landmark->launches, (uint32_t)launch);
    landmark->seconds += operation_seconds(work->operation);
    landmark->by_name = way == BY_NAME;
    landmark->optimizes = work->kind && text_equal(work->kind->trait, TRAIT_OPTIMIZER);
}

/* False if the process was stopped or not recorded within it. */
static bool span_before(const PeriodSearch *search, const Landmark *landmark, size_t i,
                        WorkSpan *span)
{
    LaunchPosition from = search->launches.items[landmark->launches.items[i - 1]];
    LaunchPosition to = search->launches.items[landmark->launches.items[i]];
    *span = (WorkSpan){from.position, to.position, false};
    return from.breaks == to.breaks;
}

static void measure(const PeriodSearch *search, Landmark *landmark)
{
    size_t count = landmark->launches.count - 1, whole = 0;
    if (count < LEAST_STEPS)
        return;
    AUTO_FREE double *distances = alloc_zeroed(2 * count, sizeof *distances);
    double *seconds = distances + count;
    WorkSpan span;
    for (size_t i = 0; i < count; i++) {
        distances[i] = landmark->launches.items[i + 1] - landmark->launches.items[i];
        span_before(search, landmark, i + 1, &span);
        seconds[i] = span_seconds(search->stretch, span);
    }
    double longest =
        LONGEST_COUNTED * numbers_quantile(seconds, count, count > LEAST_STEPS ? 0.5 : 0);
    landmark->distance = numbers_median(distances, count);
    for (size_t i = 0; i < count; i++) {
        if (!span_before(search, landmark, i + 1, &span))
            continue;
        double factor = fmax(distances[i] / landmark->distance, landmark->distance / distances[i]);
        double weight = factor <= EVEN ? 1 : factor <= NEARLY_EVEN ? NEARLY_EVEN_WEIGHT : 0;
        landmark->evenness += weight;
        landmark->cover_seconds += weight * fmin(seconds[i], longest);
        whole++;
    }
    bool enough = landmark->evenness >= LEAST_STEPS;
    landmark->evenness = enough ? landmark->evenness / whole : 0;
}

/* What sets a longer period apart from a shorter one. */
typedef struct {
    double share;       /* of the kernels' time */
    bool has_optimizer; /* among the new kernels */
    bool had_optimizer; /* in the shorter period */
} NewWork;

/* Whether most of the landmark's periods hold a kernel of this name. */
static bool is_part_of(const Landmark *name, const Landmark *landmark)
{
    size_t periods = landmark->launches.count - 1, holding = 0, next = 0;
    if (name->launches.count < MOST_PERIODS * periods)
        return false;
    for (size_t i = 0; i < periods; i++) {
        while (next < name->launches.count &&
               name->launches.items[next] < landmark->launches.items[i])
            next++;
        holding += next < name->launches.count &&
                   name->launches.items[next] < landmark->launches.items[i + 1];
    }
    return holding >= MOST_PERIODS * periods;
}

static NewWork new_work(const PeriodSearch *search, const Landmark *shorter, const Landmark *longer)
{
    NewWork found = {0};
    double all = 0;
    FOR_EACH_IN_MAP(Landmark, name, search->landmarks) {
        if (!name->by_name || !is_part_of(name, longer))
            continue;
        bool is_new = !is_part_of(name, shorter);
        all += name->seconds;
        found.share += is_new ? name->seconds : 0;
        found.has_optimizer |= is_new && name->optimizes;
        found.had_optimizer |= !is_new && name->optimizes;
    }
    found.share /= all;
    return found;
}

/* A step takes its input from the host, or gives it a result. */
static bool meets_host(const PeriodSearch *search, const Landmark *landmark)
{
    size_t met = 0;
    for (size_t i = 1; i < landmark->launches.count; i++) {
        WorkSpan span;
        span_before(search, landmark, i, &span);
        while (span.first < span.last &&
               operation_computes(search->stretch->work.items[span.first].operation))
            span.first++;
        met += span.first < span.last;
    }
    return met >= MOST_PERIODS * (landmark->launches.count - 1);
}

static bool is_better_step(const PeriodSearch *search, const Landmark *longer,
                           const Landmark *shorter, bool shorter_meets_host)
{
    NewWork added = new_work(search, shorter, longer);
    double repeats = longer->distance / shorter->distance;
    if (added.had_optimizer)
        return added.share >= MUCH_NEW_WORK && repeats <= MOST_OPTIMIZERS;
    if (added.has_optimizer || added.share >= MUCH_NEW_WORK)
        return true;
    /* A landmark that is uneven by itself is part of a longer pattern. */
    if (shorter->evenness < LESS_EVEN * longer->evenness && repeats <= MOST_LAYERS)
        return true;
    bool has_more = added.share > 0 || fmod(longer->distance, shorter->distance) > 0;
    /* A little new work that ends in a copy may be logging; without one it ends a pass. */
    return !shorter_meets_host && repeats <= MOST_LAYERS &&
           (added.share >= SOME_NEW_WORK || (has_more && !meets_host(search, longer)));
}

/* Within a period, the landmark that covers most; of equals, the first, which begins the step. */
static int shorter_first(const void *left, const void *right)
{
    const Landmark *a = *(Landmark *const *)left, *b = *(Landmark *const *)right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->launches.items[0] > b->launches.items[0]) -
           (a->launches.items[0] < b->launches.items[0]);
}

typedef LIST(Landmark *) Landmarks;

/* The best of those from `*next` on that have about its distance. */
static const Landmark *next_period(const Landmarks *sorted, size_t *next)
{
    const Landmark *best = sorted->items[*next];
    for (double limit = best->distance * EVEN;
         *next < sorted->count && sorted->items[*next]->distance <= limit; ++*next) {
        const Landmark *each = sorted->items[*next];
        if (each->cover_seconds * each->evenness >
            CLEARLY_BETTER * best->cover_seconds * best->evenness)
            best = each;
    }
    return best;
}

static const Landmark *choose(const PeriodSearch *search)
{
    double best_cover = 0;
    FOR_EACH_IN_MAP(Landmark, landmark, search->landmarks) {
        measure(search, landmark);
        if (landmark->evenness >= LEAST_EVENNESS)
            best_cover = fmax(best_cover, landmark->cover_seconds);
    }
    Landmarks even = {0};
    FOR_EACH_IN_MAP(Landmark, landmark, search->landmarks)
        if (landmark->evenness >= LEAST_EVENNESS &&
            landmark->cover_seconds >= LEAST_COVER * best_cover)
            LIST_ADD(even, landmark);
    if (even.count == 0)
        return NULL;
    qsort(even.items, even.count, sizeof *even.items, shorter_first);
    size_t next = 0;
    const Landmark *step = next_period(&even, &next);
    for (bool met = meets_host(search, step); next < even.count;) {
        const Landmark *longer = next_period(&even, &next);
        if (is_better_step(search, longer, step, met))
            met = meets_host(search, step = longer);
    }
    free(even.items);
    return step;
}

/* A landmark that comes again at once belongs to the step that it began. */
static WorkSpans steps_of(const PeriodSearch *search, const Landmark *landmark)
{
    WorkSpans steps = {0};
    LaunchPosition from = search->launches.items[landmark->launches.items[0]];
    uint32_t began = landmark->launches.items[0];
    FOR_EACH(launch, landmark->launches) {
        LaunchPosition to = search->launches.items[launch];
        if (launch - began < LEAST_STEP_SHARE * landmark->distance)
            continue;
        if (from.breaks == to.breaks)
            LIST_ADD(steps, (WorkSpan){from.position, to.position, false});
        from = to;
        began = launch;
    }
    return steps;
}

static double kernel_seconds(const Stretch *stretch, size_t first, size_t last)
{
    double seconds = 0;
    for (size_t i = first; i < last; i++)
        seconds +=
            stretch->work.items[i].kind ? operation_seconds(stretch->work.items[i].operation) : 0;
    return seconds;
}

/* Work without a period that outlasts the steps is no warm-up, unless it is a compiler's. */
static bool follow_other_work(const Stretch *stretch, WorkSpans steps)
{
    WorkSpan before = {0, steps.items[0].first, false};
    WorkSpan all = {before.last, steps.items[steps.count - 1].last, false};
    if (before.last <= MOST_WARM_UP_SHARE * stretch->work.count ||
        span_seconds(stretch, before) <= span_seconds(stretch, all))
        return false;
    IdleSums idle = {0};
    idle_sums_add(&idle, stretch, before);
    bool compiles = idle_sums_mostly_compiling(&idle);
    idle_sums_clear(&idle);
    return !compiles;
}

static bool are_the_job(const Stretch *stretch, WorkSpans steps, double cover_seconds)
{
    if (follow_other_work(stretch, steps))
        return false;
    size_t end = stretch->work.count - 1;
    double within = 0;
    FOR_EACH(step, steps)
        within += kernel_seconds(stretch, step.first, step.last);
    WorkSpan all = {0, end, false}, after = {steps.items[steps.count - 1].last, end, false};
    return cover_seconds >= LEAST_FINAL_SHARE * span_seconds(stretch, all) &&
           (within >= kernel_seconds(stretch, 0, end) / 2 ||
            span_seconds(stretch, after) <= cover_seconds);
}

Period period_find(const Stretch *stretch)
{
    PeriodSearch search = {.stretch = stretch};
    list_launches(&search);
    if (!search.launches.items)
        return (Period){0};
    for (size_t launch = 0; launch < search.launches.count; launch++)
        for (int way = 0; way < WAYS; way++)
            note_launch(&search, launch, way);
    const Landmark *landmark = choose(&search);
    Period period = {0};
    if (landmark) {
        period.launches = landmark->distance;
        period.steps = steps_of(&search, landmark);
        if (period.steps.count > 0 && !are_the_job(stretch, period.steps, landmark->cover_seconds))
            period.steps.count = 0;
    }
    FOR_EACH_IN_MAP(Landmark, each, search.landmarks)
        free(each->launches.items);
    map_clear(&search.landmarks);
    free(search.launches.items);
    return period;
}
