/* What a launch costs, and which timer to trust. */
#include "diagnose/studies/insights.h"

static ShortText microseconds(double us)
{
    return text_seconds(us * 1e-6);
}

static void say_costs(const Subject *gpu, Insight *insight)
{
    static const struct {
        FigureId id;
        const char *words;
    } ways[] = {{FIGURE_LAUNCH_QUEUED, "when queued behind others"},
                {FIGURE_LAUNCH_ROUND_TRIP, "when the host waits for it"},
                {FIGURE_LAUNCH_GRAPH, "as part of a graph"}};
    AUTO_STRINGS Strings costs = {0};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const Measurement *cost = subject_plainest(gpu, ways[i].id);
        double us = cost ? cost->value : NAN;
        if (!known(us))
            continue;
        if (costs.count == 0)
            insight_headline(insight, "a launch costs %s", microseconds(us).text);
        LIST_ADD(costs, text_format("%s %s", microseconds(us).text, ways[i].words));
    }
    AUTO_FREE char *list = strings_join(&costs, ", ");
    if (costs.count)
        insight_say(insight, "A launch costs %s.", list);
}

static void say_blocks(Insight *insight, const Measurement *curve, double launch_us)
{
    Point one = curve_first(curve), most = curve_last(curve);
    /* Otherwise the slope would be noise on the cost of the launch. */
    if (!(most.y > 2 * one.y))
        return;
    double us = (most.y - one.y) / (most.x - one.x);
    double as_much = round((launch_us > 0 ? launch_us : one.y) / us);
    member_set_number(insight->details, "ns_per_block", us * 1e3);
    insight_mark(insight, FIGURE_LAUNCH_BLOCKS, as_much, "blocks cost as much as the launch");
    insight_say(insight, "Each block adds %s, so %.0f empty blocks cost as much as the launch.",
                microseconds(us).text, as_much);
}

static void say_timer(Insight *insight, const Measurement *curve, const char *subject)
{
    Point shortest = curve_first(curve), longest = curve_last(curve);
    if (!known(shortest.x))
        return;
    const char *timer = member_text(curve->params, "timer");
    double from = curve_agrees_from(curve, STUDY_TIMER_ERROR);
    Facts *row = json_object();
    member_set_text(row, "timer", timer);
    member_set_number(row, "good_from_us", from);
    member_append(insight->details, "timers", row);
    if (!known(from))
        insight_say(insight, "%s is off by more than %.0f%% even for a kernel of %s.", subject,
                    100 * STUDY_TIMER_ERROR, microseconds(longest.x).text);
    else if (from <= shortest.x)
        insight_say(insight, "%s is within %.0f%% even for a kernel of %s, the shortest tried.",
                    subject, 100 * STUDY_TIMER_ERROR, microseconds(shortest.x).text);
    else
        insight_say(insight, "%s is off by more than %.0f%% below %s: it reads %s for %s.", subject,
                    100 * STUDY_TIMER_ERROR, microseconds(from).text, microseconds(shortest.y).text,
                    microseconds(shortest.x).text);
    if (from > shortest.x)
        insight_mark(insight, FIGURE_LAUNCH_TIMER, from, timer);
}

static const Measurement *timer_curve(const Subject *gpu, const char *timer)
{
    return subject_variant(gpu, FIGURE_LAUNCH_TIMER, "timer=%s", timer);
}

void explain_launch(const Subject *gpu, Insight *insight)
{
    /* A plain check has the first two costs too, and shows them among its figures. */
    const Measurement *blocks = subject_plainest(gpu, FIGURE_LAUNCH_BLOCKS);
    if (!blocks)
        return;
    say_costs(gpu, insight);
    say_blocks(insight, blocks, subject_value(gpu, FIGURE_LAUNCH_QUEUED));
    say_timer(insight, timer_curve(gpu, "host"), "The host's clock");
    say_timer(insight, timer_curve(gpu, "events"), "A pair of events");
    say_timer(insight, timer_curve(gpu, "inside"), "The clock inside the kernel");
    Point unawaited = curve_last(timer_curve(gpu, "no-wait"));
    if (unawaited.y < (1 - STUDY_TIMER_ERROR) * unawaited.x)
        insight_say(insight,
                    "A host clock that does not wait for the device times only the call: %s for a "
                    "kernel of %s.",
                    microseconds(unawaited.y).text, microseconds(unawaited.x).text);
}
