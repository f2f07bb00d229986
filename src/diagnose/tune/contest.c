/* Which kernel is fastest, and whether by more than noise. */
#include "diagnose/thresholds.h"
#include "diagnose/tune/family.h"
#include "hardware/limits.h"

#include <stdlib.h>

#define MOST_ROUNDS 1000

typedef struct {
    const TunedKernel *kernel;
    const Measurement *rounds; /* NULL if there was no rematch */
    double seconds;
} Finalist;

typedef struct {
    size_t rounds, wins;
    double ratio; /* the slower one's time over the faster one's */
    bool beyond_noise;
} WinningMargin;

static Finalist finalist_of(const TunedKernel *kernel)
{
    Finalist finalist = {kernel, kernel->rematch, kernel->best->seconds};
    if (finalist.rounds) {
        AUTO_FREE double *times = alloc_zeroed(finalist.rounds->points.count, sizeof *times);
        for (size_t i = 0; i < finalist.rounds->points.count; i++)
            times[i] = finalist.rounds->points.items[i].y * 1e-6;
        finalist.seconds = numbers_median(times, finalist.rounds->points.count);
    }
    return finalist;
}

/* The sign test: how often two equal kernels would give either one this many wins. */
static double chance_of(size_t wins, size_t rounds)
{
    double term = ldexp(1, -(int)rounds), chance = 0;
    for (size_t losses = 0; losses <= rounds - wins; losses++) {
        chance += term;
        term *= (double)(rounds - losses) / (double)(losses + 1);
    }
    return 2 * chance;
}

static WinningMargin margin_between(const Finalist *faster, const Finalist *slower)
{
    WinningMargin margin = {.ratio = slower->seconds / faster->seconds};
    if (!faster->rounds || !slower->rounds)
        return margin;
    for (size_t i = 0;
         i < faster->rounds->points.count && i < slower->rounds->points.count && i < MOST_ROUNDS;
         i++, margin.rounds++)
        margin.wins += faster->rounds->points.items[i].y < slower->rounds->points.items[i].y;
    margin.beyond_noise = chance_of(margin.wins, margin.rounds) < TUNE_CHANCE &&
                          margin.ratio > 1 + TUNE_LEAST_DIFFERENCE &&
                          slower->seconds - faster->seconds > TUNE_TIMER_STEP_SECONDS;
    return margin;
}

static char *describe_ratio(double ratio)
{
    return ratio >= 2 ? text_format("%s times as long", text_figure(ratio).text)
                      : text_format("%.1f%% longer", 100 * (ratio - 1));
}

static void record_margin(Insight *insight, const Finalist *winner, const Finalist *other)
{
    WinningMargin margin = margin_between(winner, other);
    AUTO_FREE char *longer = describe_ratio(margin.ratio);
    insight_say(insight,
                "Taking turns at their best sizes, %s takes %s and %s %s (%s). The latter loses "
                "%zu of %zu rounds: %s.",
                winner->kernel->name, text_seconds(winner->seconds).text, other->kernel->name,
                text_seconds(other->seconds).text, longer, margin.wins, margin.rounds,
                margin.rounds < TUNE_LEAST_ROUNDS ? "too few to tell"
                : margin.beyond_noise             ? "more than noise"
                                                  : "within noise");
    if (member_known(insight->details, "runner_up"))
        return;
    member_set_text(insight->details, "runner_up", other->kernel->name);
    member_set_number(insight->details, "ratio", margin.ratio);
    member_set_number(insight->details, "rounds", margin.rounds);
    if (margin.rounds >= TUNE_LEAST_ROUNDS)
        member_set_flag(insight->details, "beyond_noise", margin.beyond_noise);
}

static void say_agreement(const SweptGpu *sweep, Insight *insight)
{
    size_t compared = 0, differing = 0;
    FOR_EACH(kernel, sweep->results->kernels)
        FOR_EACH(size, kernel.sizes) {
            compared += size.output != NO_OUTPUT && kernel.wrote;
            differing += size.differs;
        }
    if (compared > 1 && differing == 0)
        insight_say(insight, "The %zu sizes timed%s give the same output.", compared,
                    sweep->results->kernels.count > 1 ? ", across the kernels," : "");
}

static void add_figures(Text *answer, const SweptGpu *sweep, const TunedKernel *kernel)
{
    double rate = tune_bandwidth(sweep, kernel, kernel->best->seconds);
    double share = rate / limit_memory(sweep->device);
    bool overstated = kernel->written_share < TUNE_MOSTLY_WRITTEN || share > 1;
    text_add(answer, "%s is fastest at %d threads per block: %s", kernel->name,
             kernel->best->threads, text_seconds(kernel->best->seconds).text);
    if (known(rate) && !overstated)
        text_add(answer, ", %s GB/s", text_figure(rate).text);
    if (known(share) && !overstated)
        text_add(answer, ", %.0f%% of the memory limit", 100 * share);
    text_add(answer, ".");
}

static void add_runner_up(Text *answer, const Finalist *winner, const Finalist *second)
{
    WinningMargin margin = margin_between(winner, second);
    AUTO_FREE char *longer = describe_ratio(margin.ratio);
    text_add(answer, " %s, at its best size of %d, ", second->kernel->name,
             second->kernel->best->threads);
    if (margin.rounds < TUNE_LEAST_ROUNDS)
        text_add(answer, "was not compared for long enough to tell them apart.");
    else if (margin.beyond_noise)
        text_add(answer, "takes %s, which is more than noise.", longer);
    else
        text_add(answer, "is as fast, within noise.");
}

static void add_exclusions(Text *answer, const TuneResults *results)
{
    size_t differing = 0, failing = 0;
    FOR_EACH(kernel, results->kernels) {
        bool empty = !kernel.wrote;
        if (empty)
            text_add(answer, " %s writes nothing.", kernel.name);
        FOR_EACH(size, kernel.sizes) {
            differing += size.differs && !empty;
            failing += text_equal(size.outcome, OUTCOME_FAULT) ||
                       text_equal(size.outcome, OUTCOME_ENDLESS) ||
                       text_equal(size.outcome, OUTCOME_STRAY);
        }
    }
    if (differing > 0)
        text_add(answer, " %zu %s another output.", differing,
                 differing == 1 ? "size gives" : "sizes give");
    if (failing > 0)
        text_add(answer, " %zu %s.", failing, failing == 1 ? "size fails" : "sizes fail");
}

static char *without_winner(const TuneResults *results)
{
    FOR_EACH(kernel, results->kernels)
        if (!kernel.wrote)
            return text_format("%s writes nothing, so its times may be those of an empty kernel.",
                               kernel.name);
    bool timed = false, differs = false;
    FOR_EACH(kernel, results->kernels)
        FOR_EACH(size, kernel.sizes) {
            timed |= known(size.seconds);
            differs |= size.differs;
        }
    return text_copy(differs ? "No block size is recommended, because the outputs differ."
                     : timed ? "No block size is recommended, because the sweep ended before the "
                               "outputs were compared."
                             : "No block size could be timed.");
}

static int by_time(const void *a, const void *b)
{
    double first = ((const Finalist *)a)->seconds, second = ((const Finalist *)b)->seconds;
    return (first > second) - (first < second);
}

char *tune_conclude(const SweptGpu *sweep)
{
    const TuneResults *results = sweep->results;
    LIST(Finalist) finalists = {0};
    for (size_t i = 0; i < results->kernels.count; i++)
        if (results->kernels.items[i].best && results->kernels.items[i].wrote)
            LIST_ADD(finalists, finalist_of(&results->kernels.items[i]));
    if (finalists.count == 0)
        return without_winner(results);
    qsort(finalists.items, finalists.count, sizeof *finalists.items, by_time);

    const Finalist *winner = &finalists.items[0];
    Insight *insight =
        diagnosis_insight(sweep->diagnosis, TUNE_TOPIC_CONTEST, sweep->device->index);
    member_set_text(insight->details, "winner", winner->kernel->name);
    for (size_t i = 1; i < finalists.count; i++)
        record_margin(insight, winner, &finalists.items[i]);
    say_agreement(sweep, insight);

    Text answer = {0};
    add_figures(&answer, sweep, winner->kernel);
    if (finalists.count > 1)
        add_runner_up(&answer, winner, &finalists.items[1]);
    add_exclusions(&answer, results);
    free(finalists.items);
    return text_take(&answer);
}
