#include "diagnose/fleet/models.h"

#include <stdlib.h>

#define MOST_COLUMNS 16
#define MOST_SENTENCES 3

static json_t *row_for(const ModelColumn *columns, size_t count, FigureId figure)
{
    size_t measured = 0;
    for (size_t i = 0; i < count; i++)
        measured += known(columns[i].values[figure]);
    if (measured < 2)
        return NULL;
    const Figure *about = &figure_catalog[figure];
    json_t *row = json_object();
    member_set_text(row, "figure", about->id);
    member_set_text(row, "title", about->label);
    member_set_text(row, "unit", about->unit);
    member_set_flag(row, "headline", figure_is_headline(figure));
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
    FOR_EACH_COMPARED_FIGURE(figure) {
        double ratio = column->values[figure] / yardstick->values[figure];
        double predicted = column->limits[figure] / yardstick->limits[figure];
        if (figure_is_headline(figure) && known(ratio) && known(predicted))
            LIST_ADD(parts, text_format("%s %.2fx (predicted %.2fx)", figure_catalog[figure].label,
                                        ratio, predicted));
    }
    AUTO_FREE char *list = strings_join(&parts, ", ");
    if (parts.count > 0)
        insight_say(insight, "%s against %s: %s.", column->name, yardstick->name, list);
}

Insight *set_side_by_side(const ModelColumn *columns, size_t count, Diagnosis *diagnosis)
{
    json_auto_t *rows = json_array();
    FOR_EACH_COMPARED_FIGURE(figure) {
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

static double median_of_model(const FleetRanking *ranking, size_t model, FigureId figure,
                              bool of_limits)
{
    LIST(double) numbers = {0};
    for (size_t each = 0; each < ranking->fleet->gpu_count; each++) {
        const RankedGpu *gpu = &ranking->gpus[each];
        double number =
            fleet_value(of_limits ? &gpu->card->kind->limits : &gpu->card->values, figure);
        if (gpu->card->kind->model == model && gpu->counts && known(number))
            LIST_ADD(numbers, number);
    }
    double median = numbers_median(numbers.items, numbers.count);
    free(numbers.items);
    return median;
}

static size_t headline_count(const ModelColumn *column)
{
    size_t count = 0;
    FOR_EACH_COMPARED_FIGURE(figure)
        count += figure_is_headline(figure) && known(column->values[figure]);
    return count;
}

Insight *compare_models(const FleetRanking *ranking, Diagnosis *diagnosis)
{
    const Fleet *fleet = ranking->fleet;
    ModelColumn columns[MOST_COLUMNS];
    AUTO_FREE bool *seen = alloc_zeroed(fleet->model_count, sizeof *seen);
    size_t count = 0;
    for (size_t i = 0; i < fleet->gpu_count && count < MOST_COLUMNS; i++) {
        const RankedGpu *gpu = &ranking->gpus[i];
        if (!gpu->counts || seen[gpu->card->kind->model])
            continue;
        seen[gpu->card->kind->model] = true;
        ModelColumn column = {.name = gpu->card->kind->name, .method = gpu->card->kind->method};
        bool measured = false;
        FOR_EACH_COMPARED_FIGURE(figure) {
            column.values[figure] = median_of_model(ranking, gpu->card->kind->model, figure, false);
            column.limits[figure] = median_of_model(ranking, gpu->card->kind->model, figure, true);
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
