/* What index arithmetic costs. */
#include "diagnose/studies/insights.h"

static const Measurement *curve_of(const Subject *gpu, const char *function, const char *addressing)
{
    return subject_variant(gpu, FIGURE_INDEXING_CURVE, "function=%s addressing=%s", function,
                           addressing);
}

/* The fewest dimensions from which every shape is clearly slower than `flat`, or NAN. */
static double slow_from(const Measurement *curve, double flat)
{
    double from = NAN;
    for (int dimensions = 4; dimensions >= 1; dimensions--) {
        if (!(curve_at(curve, dimensions) < STUDY_MEMORY_BOUND_SHARE * flat))
            break;
        from = dimensions;
    }
    return from;
}

static void say_function(const Subject *gpu, Insight *insight, const char *function, double copy)
{
    const Measurement *wide = curve_of(gpu, function, "64-bit");
    const Measurement *narrow = curve_of(gpu, function, "32-bit");
    double flat = curve_at(wide, 1);
    Point most = curve_last(wide);
    double with_32 = curve_at(narrow, most.x);
    double undivided = curve_at(curve_of(gpu, function, "division-free"), most.x);
    if (!known(flat) || !known(with_32) || !known(undivided))
        return;
    double from = slow_from(wide, flat);
    double best_flat = fmax(flat, curve_at(narrow, 1));
    bool memory_bound = best_flat >= STUDY_MEMORY_BOUND_SHARE * copy;
    Facts *row = json_object();
    member_set_text(row, "function", function);
    member_set_text(row, "flat_bound", memory_bound ? "memory" : "arithmetic");
    member_set_number(row, "index_bound_from", from);
    member_set_number(row, "slowdown", flat / most.y);
    member_append(insight->details, "functions", row);

    AUTO_FREE char *verdict =
        known(from) ? text_format("from %.0f-D on, index arithmetic is the limit", from)
                    : text_copy("index arithmetic is not the limit");
    insight_say(insight,
                "%s takes %.1f times as long in %.0f-D as in 1-D with 64-bit indices (%.1f with "
                "32-bit ones, %.1f without division): %s.",
                function, flat / most.y, most.x, flat / with_32, flat / undivided, verdict);
    insight_say(insight, "In 1-D it reaches %.0f%% of a plain copy, so %s.", 100 * best_flat / copy,
                memory_bound ? "memory is the limit" : "its own arithmetic is the limit");
    insight_mark(insight, FIGURE_INDEXING_CURVE, from, function);
    if (!member_known(insight->details, INSIGHT_HEADLINE))
        insight_headline(insight, "%.0f-D indexing takes %.1f times as long as 1-D", most.x,
                         flat / most.y);
}

void explain_indexing(const Subject *gpu, Insight *insight)
{
    double copy = subject_value(gpu, FIGURE_INDEXING_COPY);
    if (!(copy > 0))
        return;
    say_function(gpu, insight, "cube", copy);
    say_function(gpu, insight, "sin", copy);
    if (member_known(insight->details, "marks"))
        insight_say(insight, "Each dimension costs a division for every element. Where the shape "
                             "does not matter, reshape the array to 1-D first.");
}
