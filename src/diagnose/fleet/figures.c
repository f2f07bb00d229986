#include "diagnose/fleet/figures.h"

#include "diagnose/thresholds.h"

#include <stdio.h>
#include <stdlib.h>

/* Drivers disagree about the width of HBM, so only narrower buses tell models apart. */
#define NARROWEST_HBM_BITS 1024

const SymptomName fleet_symptoms[SYMPTOM_COUNT] = {
    [SYMPTOM_MEMORY] = {CAUSE_SLOW_MEMORY, "memory"},
    [SYMPTOM_COMPUTE] = {CAUSE_SLOW_COMPUTE, "arithmetic"},
    [SYMPTOM_HOST_COPY] = {CAUSE_SLOW_HOST_COPY, "host copies"},
    [SYMPTOM_LAUNCH] = {CAUSE_SLOW_LAUNCH, "launches"},
    [SYMPTOM_PEER] = {CAUSE_SLOW_PEER_PATH, "copies between GPUs"},
    [SYMPTOM_COLLECTIVE] = {CAUSE_SLOW_COLLECTIVE, "all-reduce"},
};

#define MEMORY(id, title) id, title, "GB/s", FLEET_MEMORY_MARGIN, SYMPTOM_MEMORY, LIKE_MODEL
#define COMPUTE(id, title, margin) id, title, "TFLOP/s", margin, SYMPTOM_COMPUTE, LIKE_MODEL
#define PINNED(id, title) id, title, "GB/s", FLEET_LINK_MARGIN, SYMPTOM_HOST_COPY, LIKE_LINK
#define PAGEABLE(id, title) id, title, "GB/s", FLEET_HOST_MARGIN, SYMPTOM_HOST_COPY, LIKE_HOST

const FleetFigure fleet_figures[FLEET_FIGURE_COUNT] = {
    {MEMORY(FIGURE_MEMORY_READ, "memory read"), .headline = false},
    {MEMORY(FIGURE_MEMORY_WRITE, "memory write"), .headline = false},
    {MEMORY(FIGURE_MEMORY_COPY, "memory copy"), .headline = true},
    {MEMORY(FIGURE_MEMORY_TRIAD, "memory triad"), .headline = false},
    {COMPUTE(FIGURE_COMPUTE_FP32, "fp32", FLEET_COMPUTE_MARGIN), .headline = true},
    {COMPUTE(FIGURE_COMPUTE_FP64, "fp64", FLEET_COMPUTE_MARGIN), .headline = false},
    {COMPUTE(FIGURE_COMPUTE_TENSOR, "tensor", FLEET_TENSOR_MARGIN), .headline = false},
    {PINNED(FIGURE_HOST_TO_DEVICE, "host to GPU"), .headline = true},
    {PINNED(FIGURE_HOST_FROM_DEVICE, "GPU to host"), .headline = false},
    {PAGEABLE(FIGURE_HOST_TO_DEVICE_PAGEABLE, "pageable to GPU"), .headline = false},
    {PAGEABLE(FIGURE_HOST_FROM_DEVICE_PAGEABLE, "pageable to host"), .headline = false},
    {FIGURE_LAUNCH_QUEUED, "launch", "us", FLEET_HOST_MARGIN, SYMPTOM_LAUNCH, LIKE_HOST,
     .lower_is_better = true},
    {FIGURE_PEER_COPY, "GPU to GPU", "GB/s", FLEET_LINK_MARGIN, SYMPTOM_PEER, LIKE_POSITION,
     .headline = false},
    {FIGURE_COLLECTIVE_BUS_BANDWIDTH, "all-reduce", "GB/s", FLEET_LINK_MARGIN, SYMPTOM_COLLECTIVE,
     LIKE_HOST, .whole_server = true},
};

/* 0 for a variant that stands for something else; otherwise the plainest ranks highest. */
static int preference(const Measurement *measurement)
{
    if (measurement_has_param(measurement, "numa", "far") ||
        measurement_has_param(measurement, "direction", "both-ways") ||
        member_number(measurement->details, "hosts") > 1)
        return 0;
    if (member_known(measurement->params, "collective") &&
        !measurement_has_param(measurement, "collective", "all_reduce"))
        return 0;
    if (json_object_size(measurement->params) == 0)
        return 5;
    return 4 - 2 * measurement_has_param(measurement, "route", "staged") -
           (measurement_has_param(measurement, "engine", "kernel") ||
            measurement_has_param(measurement, "order", "index"));
}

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

static double value_for(const FleetFigure *figure, const Measurement *measurement, size_t position)
{
    if (measurement->matrix)
        return median_of_row(measurement, position);
    bool own = figure->whole_server ? position == 0 : measurement->devices.count == 1;
    return own ? measurement->value : NAN;
}

static void name_method(GpuFigures *figures, const Measurement *const *chosen, const Device *device)
{
    AUTO_STRINGS Strings tools = {0};
    for (size_t i = 0; i < FLEET_FIGURE_COUNT; i++) {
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
    const Measurement *chosen[FLEET_FIGURE_COUNT] = {0};
    for (size_t i = 0; i < FLEET_FIGURE_COUNT; i++)
        figures.readings[i] = (FigureReading){NAN, NAN, NAN};

    FOR_EACH(measurement, report->measurements) {
        int position = indices_find(&measurement->devices, device->index);
        for (size_t i = 0; position >= 0 && i < FLEET_FIGURE_COUNT; i++) {
            const FleetFigure *figure = &fleet_figures[i];
            if (measurement->figure != figure->id ||
                preference(measurement) <= (chosen[i] ? preference(chosen[i]) : 0))
                continue;
            double value = value_for(figure, measurement, (size_t)position);
            if (value > 0) {
                chosen[i] = measurement;
                figures.readings[i] =
                    (FigureReading){value, measurement->spread, measurement->limit};
            }
        }
    }
    name_method(&figures, chosen, device);
    return figures;
}

double figure_ratio(const FleetFigure *figure, double value, double other)
{
    return figure->lower_is_better ? other / value : value / other;
}

double figure_margin(const FleetFigure *figure, bool is_cpu)
{
    return is_cpu ? fmax(figure->margin, FLEET_CPU_DEVICE_MARGIN) : figure->margin;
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
