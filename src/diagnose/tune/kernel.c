/* What one kernel's curve shows. */
#include "diagnose/thresholds.h"
#include "diagnose/tune/family.h"
#include "hardware/limits.h"
#include "hardware/occupancy.h"
#include "model/sections/tune.h"

#include <limits.h>

static Occupancy occupancy_at(const Sweep *sweep, const Entrant *entrant, const Shape *shape)
{
    const Facts *traits = entrant->curve->details;
    double shared = (double)member_int(traits, "shared_bytes", 0) +
                    member_int(shape->record, "dynamic_shared_bytes", 0);
    Occupancy occupancy =
        occupancy_of(sweep->device->facts, shape->threads, member_int(traits, "registers", -1),
                     (int)fmax(0, fmin(shared, INT_MAX / 2)));
    /* The driver's own count settles it, if the arithmetic does not hold for this GPU. */
    int resident = member_int(shape->record, "resident_blocks", 0);
    if (occupancy.blocks > 0 && resident > 0 && resident != occupancy.blocks) {
        occupancy.share *= (double)resident / occupancy.blocks;
        occupancy.blocks = resident;
        occupancy.limit = OCCUPANCY_UNKNOWN;
    }
    return occupancy;
}

static void set_figures(Facts *into, const Sweep *sweep, const Entrant *entrant, const Shape *shape)
{
    if (!known(shape->seconds))
        return;
    Occupancy occupancy = occupancy_at(sweep, entrant, shape);
    member_set_number(into, "seconds", shape->seconds);
    if (!shape->differs)
        member_set_number(into, "bandwidth", tune_bandwidth(sweep, entrant, shape->seconds));
    member_set_number(into, "occupancy", occupancy.share);
    if (occupancy.limit != OCCUPANCY_UNKNOWN)
        member_set_text(into, "occupancy_limit", occupancy_limit_name(occupancy.limit));
}

static const char *status_of(const Entrant *entrant, const Shape *shape)
{
    if (known(shape->seconds) && tune_writes_nothing(entrant))
        return STATUS_NO_OUTPUT;
    if (shape == entrant->best)
        return STATUS_BEST;
    return shape->differs ? STATUS_DIFFERS : shape->outcome;
}

static void list_sizes(const Sweep *sweep, const Entrant *entrant, Insight *insight)
{
    for (size_t i = 0; i < entrant->shapes.count; i++) {
        const Shape *shape = &entrant->shapes.items[i];
        json_t *row = json_object();
        member_set_number(row, "threads", shape->threads);
        member_set_text(row, "status", status_of(entrant, shape));
        set_figures(row, sweep, entrant, shape);
        member_append(insight->details, "sizes", row);
    }
}

static bool is_eligible(const Shape *shape)
{
    return shape->output != NO_OUTPUT && !shape->differs;
}

static bool within_noise(const Shape *best, const Shape *shape)
{
    double spreads = member_number(best->record, "spread") + member_number(shape->record, "spread");
    double noise = best->seconds * fmax(spreads, TUNE_LEAST_DIFFERENCE);
    return shape->seconds - best->seconds <= fmax(noise, TUNE_TIMER_STEP_SECONDS);
}

static void say_best(const Entrant *entrant, Insight *insight)
{
    AUTO_INDICES Indices as_fast = {0};
    FOR_EACH(shape, entrant->shapes)
        if (is_eligible(&shape) && shape.threads != entrant->best->threads &&
            within_noise(entrant->best, &shape)) {
            LIST_ADD(as_fast, shape.threads);
            member_append(insight->details, "as_fast", json_integer(shape.threads));
        }
    AUTO_FREE char *sizes = tune_list_sizes(entrant, &as_fast);
    insight_say(insight, "Best at %d threads per block: %s%s%s%s.", entrant->best->threads,
                text_seconds(entrant->best->seconds).text, as_fast.count ? "; " : "", sizes,
                as_fast.count == 0   ? ""
                : as_fast.count == 1 ? " is as fast, within noise"
                                     : " are as fast, within noise");
}

static void say_bandwidth(const Sweep *sweep, const Entrant *entrant, Insight *insight)
{
    double rate = tune_bandwidth(sweep, entrant, entrant->best->seconds);
    double limit = limit_memory(sweep->device), share = rate / limit;
    double written = member_number(entrant->curve->details, "written_share");
    if (!known(rate))
        return;
    member_set_number(insight->details, "limit", limit);
    AUTO_TEXT Text text = {0};
    text_add(&text, "Passing over each buffer once, that is %s GB/s", text_figure(rate).text);
    if (known(limit))
        text_add(&text, ", %.0f%% of the card's %s.", 100 * share, text_figure(limit).text);
    else
        text_add(&text, "; this device's limit is not known.");
    if (written < TUNE_MOSTLY_WRITTEN)
        text_add(&text, " The real figure is lower: it writes only %s%% of its output.",
                 text_figure(100 * written).text);
    else if (share > 1)
        text_add(&text,
                 " So it skips part of a buffer, or its last writes are still in the cache.");
    else if (share >= TUNE_MEMORY_BOUND)
        text_add(&text, " Memory is what limits it.");
    insight_say(insight, "%s", text_view(&text));
}

static void say_resources(const Sweep *sweep, const Entrant *entrant, Insight *insight)
{
    const Facts *traits = entrant->curve->details;
    const Shape *shape = entrant->best ? entrant->best : entrant->fastest;
    double shared = member_number(traits, "shared_bytes") +
                    member_int(shape->record, "dynamic_shared_bytes", 0);
    Occupancy occupancy = occupancy_at(sweep, entrant, shape);
    if (!known(shared))
        return;
    AUTO_TEXT Text text = {0};
    text_add(&text, "It uses ");
    if (member_number(traits, "registers") > 0)
        text_add(&text, "%.0f registers a thread and ", member_number(traits, "registers"));
    if (shared > 0)
        text_add(&text, "%s of shared memory a block.", text_bytes(shared).text);
    else
        text_add(&text, "no shared memory.");
    if (known(occupancy.share)) {
        text_add(&text, " At %d threads an SM holds %d block%s: %.0f%% occupancy", shape->threads,
                 occupancy.blocks, occupancy.blocks == 1 ? "" : "s", 100 * occupancy.share);
        if (occupancy.share < 1 && occupancy.limit != OCCUPANCY_UNKNOWN)
            text_add(&text, ", limited by %s", occupancy_limit_name(occupancy.limit));
        text_add(&text, ".");
    }
    if (text_equal(sweep->device->backend, "cuda") && member_number(traits, "local_bytes") > 0)
        text_add(&text, " Each thread keeps %s in local memory, which is as slow as global memory.",
                 text_bytes(member_number(traits, "local_bytes")).text);
    insight_say(insight, "%s", text_view(&text));
}

/* States what differs from the best size. Whether that is the cause was not measured. */
static void say_slower(const Sweep *sweep, const Entrant *entrant, const Shape *shape,
                       Insight *insight)
{
    double factor = shape ? shape->seconds / entrant->best->seconds : NAN;
    if (!shape || !(factor >= TUNE_CLEARLY_SLOWER))
        return;
    Occupancy here = occupancy_at(sweep, entrant, shape);
    Occupancy best = occupancy_at(sweep, entrant, entrant->best);
    double blocks = member_number(shape->record, "blocks");
    double sms = fact_number(sweep->device->facts, FACT_SM_COUNT);
    AUTO_TEXT Text text = {0};
    text_add(&text, "At %d threads it takes %.1f times as long", shape->threads, factor);
    if (blocks < sms && blocks < member_number(entrant->best->record, "blocks"))
        text_add(&text, "; its %.0f blocks cannot occupy all %.0f SMs", blocks, sms);
    else if (blocks >= member_number(entrant->best->record, "blocks") * TUNE_CLEARLY_SLOWER)
        text_add(&text, "; there are %s blocks to start, against %s", text_figure(blocks).text,
                 text_figure(member_number(entrant->best->record, "blocks")).text);
    else if (here.blocks > 0 && here.blocks < best.blocks)
        text_add(&text, "; an SM holds %d block%s, not %d, so less can run while one waits",
                 here.blocks, here.blocks == 1 ? "" : "s", best.blocks);
    if (here.share * TUNE_CLEARLY_SLOWER <= best.share && here.limit != OCCUPANCY_UNKNOWN)
        text_add(&text, "; %s hold%s occupancy to %.0f%%", occupancy_limit_name(here.limit),
                 here.limit == OCCUPANCY_SHARED_MEMORY ? "s" : "", 100 * here.share);
    insight_say(insight, "%s.", text_view(&text));
}

static void say_both_sides(const Sweep *sweep, const Entrant *entrant, Insight *insight)
{
    const Shape *slowest[2] = {NULL, NULL};
    for (size_t i = 0; i < entrant->shapes.count; i++) {
        const Shape *shape = &entrant->shapes.items[i];
        const Shape **side = &slowest[shape->threads > entrant->best->threads];
        if (is_eligible(shape) && (!*side || shape->seconds > (*side)->seconds))
            *side = shape;
    }
    say_slower(sweep, entrant, slowest[0], insight);
    say_slower(sweep, entrant, slowest[1], insight);
}

static void say_left_out(const Entrant *entrant, const char *outcome, const char *lead,
                         Insight *insight)
{
    AUTO_INDICES Indices left_out = {0};
    const char *why = NULL;
    FOR_EACH(shape, entrant->shapes)
        if (text_equal(shape.outcome, outcome)) {
            LIST_ADD(left_out, shape.threads);
            why = why ? why : member_text(shape.record, "message");
        }
    AUTO_FREE char *sizes = tune_list_sizes(entrant, &left_out);
    if (left_out.count)
        insight_say(insight, "%s %s threads.%s%s", lead, sizes, why ? " " : "", why ? why : "");
}

void tune_explain_kernel(const Sweep *sweep, const Entrant *entrant)
{
    Insight *insight = diagnosis_insight(sweep->diagnosis, TUNE_TOPIC_KERNEL, sweep->device->index);
    member_set_text(insight->details, "kernel", entrant->name);
    bool recommended = entrant->best && !tune_writes_nothing(entrant);
    if (recommended) {
        member_set_number(insight->details, "best_threads", entrant->best->threads);
        set_figures(insight->details, sweep, entrant, entrant->best);
        say_best(entrant, insight);
        say_bandwidth(sweep, entrant, insight);
    }
    if (entrant->fastest)
        say_resources(sweep, entrant, insight);
    if (recommended)
        say_both_sides(sweep, entrant, insight);
    if (recommended && entrant->best->seconds < TUNE_SHORT_KERNEL_SECONDS)
        insight_say(insight, "It is so short that starting it is much of the time. A larger "
                             "problem would tell the sizes apart better.");
    say_left_out(entrant, OUTCOME_REFUSED, "It cannot be launched with", insight);
    say_left_out(entrant, OUTCOME_NOT_RUN, "The sweep ended before", insight);
    list_sizes(sweep, entrant, insight);
}
