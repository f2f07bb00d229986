/* Different cards side by side. Being different is no fault, so this only describes. */
#include "diagnose/fleet/rules.h"
#include "model/sections/comparison.h"

#include <stdlib.h>

#define MOST_COLUMNS 16
#define MOST_SENTENCES 3

static json_t *row_for(const ModelColumn *columns, size_t count, size_t figure)
{
    size_t measured = 0;
    for (size_t i = 0; i < count; i++)
        measured += known(columns[i].values[figure]);
    if (measured < 2)
        return NULL;
    const FleetFigure *about = &fleet_figures[figure];
    json_t *row = json_object();
    member_set_text(row, "figure", figure_catalog[about->id].id);
    member_set_text(row, "title", about->title);
    member_set_text(row, "unit", about->unit);
    member_set_flag(row, "headline", about->headline);
    for (size_t i = 0; i < count; i++) {
        double value = columns[i].values[figure];
        member_append(row, "values", value_of_number(value));
        member_append(row, "ratios", value_of_number(value / columns[0].values[figure]));
        member_append(row, "predicted",
                      value_of_number(columns[i].limits[figure] / columns[0].limits[figure]));
    }
    return row;
}

static void say_ratios(Insight *insight, const ModelColumn *column, const ModelColumn *yardstick)
{
    AUTO_STRINGS Strings parts = {0};
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        double ratio = column->values[figure] / yardstick->values[figure];
        double predicted = column->limits[figure] / yardstick->limits[figure];
        if (fleet_figures[figure].headline && known(ratio) && known(predicted))
            LIST_ADD(parts, text_format("%s %.2fx (predicted %.2fx)", fleet_figures[figure].title,
                                        ratio, predicted));
    }
    AUTO_FREE char *list = strings_join(&parts, ", ");
    if (parts.count > 0)
        insight_say(insight, "%s against %s: %s.", column->name, yardstick->name, list);
}

Insight *set_side_by_side(const ModelColumn *columns, size_t count, Diagnosis *diagnosis)
{
    json_auto_t *rows = json_array();
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        json_t *row = row_for(columns, count, figure);
        if (row)
            json_array_append_new(rows, row);
    }
    if (json_array_size(rows) == 0)
        return NULL;
    Insight *insight = diagnosis_insight(diagnosis, INSIGHT_CARDS, NO_DEVICE);
    member_set(insight->details, "rows", json_incref(rows));
    bool one_method = true;
    for (size_t i = 0; i < count; i++) {
        member_append(insight->details, "models", value_of_text(columns[i].name));
        one_method &= text_equal(columns[i].method, columns[0].method);
        if (i > 0 && i <= MOST_SENTENCES)
            say_ratios(insight, &columns[i], &columns[0]);
    }
    member_set_flag(insight->details, "measured_alike", one_method);
    return insight;
}

static double median_of_model(const Fleet *fleet, size_t model, size_t figure, bool of_limits)
{
    LIST(double) numbers = {0};
    for (const FleetGpu *gpu = fleet->gpus; gpu < fleet->gpus + fleet->gpu_count; gpu++) {
        double number = of_limits ? gpu->limits[figure] : gpu->values[figure];
        if (gpu->model == model && gpu->counts && known(number))
            LIST_ADD(numbers, number);
    }
    double median = numbers_median(numbers.items, numbers.count);
    free(numbers.items);
    return median;
}

static size_t headline_count(const ModelColumn *column)
{
    size_t count = 0;
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        count += fleet_figures[figure].headline && known(column->values[figure]);
    return count;
}

Insight *compare_models(const Fleet *fleet, Diagnosis *diagnosis)
{
    if (fleet->model_count < 2)
        return NULL;
    ModelColumn columns[MOST_COLUMNS];
    AUTO_FREE bool *seen = alloc_zeroed(fleet->model_count, sizeof *seen);
    size_t count = 0;
    for (size_t i = 0; i < fleet->gpu_count && count < MOST_COLUMNS; i++) {
        const FleetGpu *gpu = &fleet->gpus[i];
        if (!gpu->counts || seen[gpu->model])
            continue;
        seen[gpu->model] = true;
        ModelColumn column = {.name = gpu->name, .method = gpu->method};
        bool measured = false;
        for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
            column.values[figure] = median_of_model(fleet, gpu->model, figure, false);
            column.limits[figure] = median_of_model(fleet, gpu->model, figure, true);
            measured |= known(column.values[figure]);
        }
        if (!measured)
            continue;
        columns[count++] = column;
        /* The first is the yardstick, and gives no ratio for a figure that it lacks. */
        if (headline_count(&column) > headline_count(columns)) {
            columns[count - 1] = columns[0];
            columns[0] = column;
        }
    }
    return set_side_by_side(columns, count, diagnosis);
}
