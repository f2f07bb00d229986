#include "diagnose/fleet/figures.h"

#include "diagnose/thresholds.h"

#include <stdio.h>
#include <stdlib.h>

/* Drivers disagree about the width of HBM, so only narrower buses tell models apart. */
#define NARROWEST_HBM_BITS 1024

static const struct {
    double margin;
    Likeness likeness;
} by_resource[RESOURCE_COUNT] = {
    [RESOURCE_NONE] = {FLEET_HOST_MARGIN, LIKE_HOST},
    [RESOURCE_MEMORY] = {FLEET_MEMORY_MARGIN, LIKE_MODEL},
    [RESOURCE_LANES] = {FLEET_COMPUTE_MARGIN, LIKE_MODEL},
    [RESOURCE_TENSOR_CORES] = {FLEET_TENSOR_MARGIN, LIKE_MODEL},
    [RESOURCE_HOST_LINK] = {FLEET_LINK_MARGIN, LIKE_LINK},
    [RESOURCE_CPU] = {FLEET_HOST_MARGIN, LIKE_HOST},
    [RESOURCE_PEER_LINK] = {FLEET_LINK_MARGIN, LIKE_POSITION},
    [RESOURCE_RING] = {FLEET_LINK_MARGIN, LIKE_HOST},
};

static double median_of_row(const Measurement *measurement, size_t row)
{
    LIST(double) cells = {0};
    for (size_t column = 0; column < measurement->devices.count; column++)
        if (column != row && known(*measurement_cell(measurement, row, column)))
            LIST_ADD(cells, *measurement_cell(measurement, row, column));
    double median = numbers_median(cells.items, cells.count);
    free(cells.items);
    return median;
}

static double value_for(const Measurement *measurement, size_t position)
{
    if (measurement->matrix)
        return median_of_row(measurement, position);
    bool own =
        figure_is_of_server(measurement->figure) ? position == 0 : measurement->devices.count == 1;
    return own ? measurement->value : NAN;
}

static void name_method(GpuFigures *figures, const Measurement *const *chosen, const Device *device)
{
    AUTO_STRINGS Strings tools = {0};
    FOR_EACH_COMPARED_FIGURE(i) {
        const char *source = chosen[i] ? member_text(chosen[i]->params, "source") : NULL;
        if (source || (chosen[i] && device->backend))
            strings_add_once(&tools, source ? source : device->backend);
    }
    AUTO_FREE char *joined = strings_join(&tools, " and ");
    snprintf(figures->method, sizeof figures->method, "%s", joined);
}

GpuFigures figures_of(const Report *report, const Device *device)
{
    GpuFigures figures = {0};
    const Measurement *chosen[FIGURE_COUNT] = {0};
    FOR_EACH_FIGURE(figure)
        figures.readings[figure] = (FigureReading){NAN, NAN, NAN};

    FOR_EACH(measurement, report->measurements) {
        FigureId figure = measurement->figure;
        int position = indices_find(&measurement->devices, device->index);
        if (position < 0 || !figure_catalog[figure].in_fleet ||
            !measurement_is_plainer(measurement, chosen[figure]))
            continue;
        double value = value_for(measurement, (size_t)position);
        if (value > 0) {
            chosen[figure] = measurement;
            figures.readings[figure] =
                (FigureReading){value, measurement->spread, measurement->limit};
        }
    }
    name_method(&figures, chosen, device);
    return figures;
}

Likeness figure_likeness(FigureId figure)
{
    return by_resource[figure_catalog[figure].resource].likeness;
}

double figure_margin(FigureId figure, bool is_cpu)
{
    double margin = by_resource[figure_catalog[figure].resource].margin;
    return is_cpu ? fmax(margin, FLEET_CPU_DEVICE_MARGIN) : margin;
}

bool figure_is_of_server(FigureId figure)
{
    return figure_catalog[figure].resource == RESOURCE_RING;
}

bool figure_is_between_gpus(FigureId figure)
{
    return figure_is_of_server(figure) || figure_catalog[figure].resource == RESOURCE_PEER_LINK;
}

bool figure_is_headline(FigureId figure)
{
    return figure_catalog[figure].in_fleet == FLEET_HEADLINE;
}

double figure_ratio(FigureId figure, double value, double other)
{
    return figure_catalog[figure].better == LOWER_IS_BETTER ? other / value : value / other;
}

const char *symptom_phrase(CauseId symptom)
{
    /* Its title leaves out "host", and a comparison also speaks of copies between GPUs. */
    if (symptom == CAUSE_SLOW_HOST_COPY)
        return "slow host copies";
    return symptom ? cause_catalog[symptom].title : "slow figures";
}

ShortText figure_gap(double value, double other)
{
    ShortText gap;
    snprintf(gap.text, sizeof gap.text, "%.0f%% %s", fmin(100 * fabs(value / other - 1), 1e9),
             value < other ? "below" : "above");
    return gap;
}

ShortText card_variant(const Facts *facts)
{
    int bits = fact_int(facts, FACT_MEMORY_BUS_BITS, 0);
    const char *profile = fact_text(facts, FACT_MIG_PROFILE);
    ShortText variant;
    snprintf(variant.text, sizeof variant.text, "%d/%d/%.12s", fact_int(facts, FACT_SM_COUNT, 0),
             bits < NARROWEST_HBM_BITS ? bits : 0, profile ? profile : "");
    return variant;
}
