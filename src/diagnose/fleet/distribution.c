#include "diagnose/fleet/distribution.h"

#include "diagnose/fleet/rules.h"
#include "model/sections/comparison.h"

#include <stdlib.h>

#define BINS 20

Insight *distribution_describe(const Distribution *distribution, Diagnosis *diagnosis)
{
    Insight *insight = diagnosis_insight(diagnosis, INSIGHT_DISTRIBUTION, NO_DEVICE);
    json_t *details = insight->details;
    const double *values = distribution->values;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < distribution->count; i++) {
        lowest = fmin(lowest, values[i]);
        highest = fmax(highest, values[i]);
    }
    member_set_text(details, "figure", distribution->figure);
    member_set_text(details, "title", distribution->title);
    member_set_text(details, "unit", distribution->unit);
    member_set_text(details, "group", distribution->group);
    member_set_flag(details, "lower_is_better", distribution->lower_is_better);
    member_set_flag(details, "headline", distribution->headline);
    member_set_number(details, "count", distribution->count);
    member_set_number(details, "lowest", lowest);
    member_set_number(details, "median", numbers_median(values, distribution->count));
    member_set_number(details, "highest", highest);
    member_set_number(details, "typical", distribution->typical);
    member_set_number(details, "threshold", distribution->threshold);
    member_set_number(details, "limit", distribution->limit);
    member_set_number(details, "slow_count", distribution->slow_count);

    size_t counts[BINS] = {0}, bins = highest > lowest ? BINS : 1;
    for (size_t i = 0; i < distribution->count; i++)
        counts[(size_t)fmin((values[i] - lowest) / (highest - lowest) * bins, bins - 1)]++;
    for (size_t bin = 0; bin < bins; bin++)
        member_append(details, "histogram", value_of_number(counts[bin]));
    member_append(details, "outliers", NULL);
    return insight;
}

void distribution_name_outlier(Insight *insight, const char *host, int device, double value)
{
    json_t *outlier = json_object();
    member_set_text(outlier, "host", host);
    if (device != NO_DEVICE)
        member_set_number(outlier, "device", device);
    member_set_number(outlier, "value", value);
    member_append(insight->details, "outliers", outlier);
}

static void describe_group(const LikeGroup *group, Diagnosis *diagnosis)
{
    const Figure *figure = &figure_catalog[group->figure];
    Likeness needed = figure_likeness(group->figure);
    const FleetGpu *best = group->gpus[group->count - 1]->card;
    const GpuKind *kind = best->kind;
    AUTO_TEXT Text likeness = {0};
    if (needed >= LIKE_LINK && kind->link)
        text_add(&likeness, ", %s", kind->link);
    if (needed >= LIKE_POSITION)
        text_add(&likeness, ", GPU %d", best->index);
    AUTO_FREE char *name = text_format("%s%s", kind->name, text_view(&likeness));

    AUTO_FREE double *values = alloc_zeroed(group->count, sizeof *values);
    for (size_t i = 0; i < group->count; i++)
        values[i] = fleet_value(&group->gpus[i]->card->values, group->figure);
    Insight *insight = distribution_describe(
        &(Distribution){figure->id, figure->label, figure->unit, name,
                        figure->better == LOWER_IS_BETTER, figure_is_headline(group->figure),
                        group->typical, group->threshold, fleet_value(&kind->limits, group->figure),
                        values, group->count, group->slow_count},
        diagnosis);
    member_set_text(insight->details, "model", kind->name);
    member_set_text(insight->details, "symptom", cause_catalog[figure->symptom].id);
    if (needed == LIKE_LINK)
        member_set_text(insight->details, "link", kind->link);
    for (size_t i = 0; i < group->slow_count && i < DISTRIBUTION_MOST_OUTLIERS; i++)
        distribution_name_outlier(insight, group->gpus[i]->card->server->label,
                                  figure_is_of_server(group->figure) ? NO_DEVICE
                                                                     : group->gpus[i]->card->index,
                                  values[i]);
}

void describe_distributions(const FleetRanking *ranking, Diagnosis *diagnosis)
{
    FOR_EACH(group, ranking->groups)
        describe_group(group, diagnosis);
}
