#include "render/view/fleet.h"

#include <string.h>

#define FIGURE_LABEL_WIDTH 32
#define MODEL_WIDTH 19
#define MODELS_IN_SHORT 3
#define MODEL_ROWS_IN_SHORT 8
#define MODELS_IN_FULL 64
#define OUTLIERS_MARKED 3
/* A change from here on reads better as a factor. */
#define MANY_TIMES 9

bool distribution_is_of_network(const json_t *distribution)
{
    return !figure_named(member_text(distribution, "figure"), member_text(distribution, "unit"));
}

bool distribution_has_slow(const json_t *distribution)
{
    return member_int(distribution, "slow_count", 0) > 0;
}

Table fleet_distributions(const char *title, const DetailRows *distributions)
{
    const TableColumn columns[] = {
        {title, CELL_TEXT, FIGURE_LABEL_WIDTH, .clipped = true},
        {"lowest", CELL_FIGURE, 7, .key = "lowest"},
        {"median", CELL_FIGURE, 7, .key = "median"},
        {"highest", CELL_FIGURE, 7, .key = "highest"},
        {"limit", CELL_FIGURE, 7, .key = "limit"},
        {"slow", CELL_WHOLE, .width = 12},
        {0},
    };
    Table table = table_new(columns);
    table.titled = true;
    FOR_EACH(row, *distributions) {
        const char *link = member_text(row, "link");
        table_add_row(&table);
        table_put(&table, "%s%s%s, %s", member_text(row, "title"), link ? ", " : "",
                  link ? link : "", member_text(row, "unit"));
        FOR_EACH(column, table.columns)
            if (column.key)
                table_put_number(&table, member_number(row, column.key));
        table_put(&table, "%d/%d", member_int(row, "slow_count", 0), member_int(row, "count", 0))
            ->tone = distribution_has_slow(row) ? TONE_BAD : TONE_PLAIN;
    }
    return table;
}

static const char *name_outlier(Chart *chart, const json_t *outlier)
{
    const char *host = member_text(outlier, "host");
    return member_known(outlier, "device")
               ? chart_text(chart, "%s GPU %d", host ? host : "", member_int(outlier, "device", 0))
           : host ? host
                  : "?";
}

Chart fleet_histogram(const json_t *distribution)
{
    const json_t *outliers = json_object_get(distribution, "outliers");
    int slow = member_int(distribution, "slow_count", 0), listed = (int)json_array_size(outliers);
    Chart chart = {
        .caption = member_text(distribution, "title"),
        .x_unit = member_text(distribution, "unit"),
        .y_unit = distribution_is_of_network(distribution) ? "pairs" : "GPUs",
        .histogram = {json_object_get(distribution, "histogram"),
                      member_number(distribution, "lowest"),
                      member_number(distribution, "highest")},
    };
    chart_add_mark(&chart, member_number(distribution, "threshold"),
                   member_is_true(distribution, "lower_is_better") ? "slow above" : "slow below");
    AUTO_TEXT Text note = {0};
    text_add(&note, "Median %s. Slow: %d of %d",
             text_figure(member_number(distribution, "median")).text, slow,
             member_int(distribution, "count", 0));
    for (int i = 0; i < listed; i++) {
        const char *name = name_outlier(&chart, json_array_get(outliers, i));
        double value = member_number(json_array_get(outliers, i), "value");
        if (i < OUTLIERS_MARKED)
            chart_add_mark(&chart, value, name);
        text_add(&note, "%s%s (%s)", i ? ", " : ": ", name, text_figure(value).text);
    }
    if (slow > listed && listed > 0)
        text_add(&note, " and %d more", slow - listed);
    chart.note = chart_text(&chart, "%s.", note.data);
    return chart;
}

static const char *without_maker(const char *name)
{
    static const char *const prefixes[] = {"NVIDIA ", "GeForce ", "Tesla ", "AMD "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    return name;
}

static void add_model_row(Table *table, const json_t *row, size_t models)
{
    double highest = NAN;
    for (size_t i = 0; i < models; i++)
        highest = fmax(highest, member_number_at(row, "values", i));
    table_add_row(table);
    table_put(table, "%s, %s", member_text(row, "title"), member_text(row, "unit"));
    for (size_t i = 0; i < models; i++) {
        double value = member_number_at(row, "values", i),
               ratio = member_number_at(row, "ratios", i);
        double predicted = member_number_at(row, "predicted", i);
        bool compared = i > 0 && known(ratio);
        /* The padding lines the ratios up. */
        TableCell *cell = table_put(table, "%-*s", compared ? 5 : 0,
                                    known(value) ? text_figure(value).text : "-");
        cell->share = value / highest;
        if (compared)
            cell->aside = known(predicted) ? text_format("%.2fx (%.2f)", ratio, predicted)
                                           : text_format("%.2fx", ratio);
    }
}

/* Copies that the CPU paces say the least about a card. */
static bool is_dispensable(const json_t *row)
{
    const Figure *figure =
        &figure_catalog[figure_named(member_text(row, "figure"), member_text(row, "unit"))];
    return figure->resource == RESOURCE_CPU && figure->limit == LIMIT_HOST_LINK;
}

Table fleet_models(const json_t *details, bool in_short, Strings *notes)
{
    const json_t *names = json_object_get(details, "models"),
                 *rows = json_object_get(details, "rows");
    size_t all = json_array_size(names);
    size_t models = (size_t)fmin(all, in_short ? MODELS_IN_SHORT : MODELS_IN_FULL);
    Table table = {0};
    table_add_column(&table, (TableColumn){"", CELL_TEXT, MODEL_WIDTH, .clipped = true});
    for (size_t i = 0; i < models; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        table_add_column(&table, (TableColumn){in_short ? without_maker(name) : name, CELL_GAUGE,
                                               MODEL_WIDTH, .tight = true, .clipped = true});
    }
    bool crowded = in_short && json_array_size(rows) >= MODEL_ROWS_IN_SHORT;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!crowded || !is_dispensable(json_array_get(rows, i)))
            add_model_row(&table, json_array_get(rows, i), models);
    strings_add(notes, "Ratios are to the first card; in brackets, what the hardware predicts.");
    if (member_is_false(details, "measured_alike"))
        strings_add(notes, "Different tools took these figures, which may account for a part.");
    if (all > models)
        LIST_ADD(*notes, text_format("--json %s %zu more.", in_short ? "and --html have" : "has",
                                     all - models));
    return table;
}

bool change_is(const json_t *change, const char *outcome)
{
    return text_equal(member_text(change, "outcome"), outcome);
}

Table fleet_changes(const DetailRows *changes)
{
    static const TableColumn columns[] = {
        {"Against the baseline", CELL_TEXT, FIGURE_LABEL_WIDTH, .clipped = true},
        {"before", CELL_FIGURE, .width = 9},
        {"now", CELL_FIGURE, .width = 9},
        {"change", CELL_FIGURE, 8, .blank = true},
        {"", CELL_TEXT, .optional = true},
        {0},
    };
    Table table = table_new(columns);
    table.titled = true;
    FOR_EACH(row, *changes) {
        AUTO_FREE char *gpu = text_format("GPU %d ", member_int(row, "device", 0));
        double change = member_number(row, "change");
        table_add_row(&table);
        table_put(&table, "%s%s, %s", member_known(row, "device") ? gpu : "",
                  member_text(row, "title"), member_text(row, "unit"));
        table_put_number(&table, member_number(row, "before"));
        table_put_number(&table, member_number(row, "after"));
        if (change >= MANY_TIMES)
            table_put(&table, "%sx", text_figure(1 + change).text);
        else if (known(change))
            table_put(&table, "%+.0f%%", round(100 * change) + 0.0);
        else
            table_put_text(&table, NULL);
        if (!change_is(row, "same"))
            table_put_text(&table, member_text(row, "outcome"))->tone =
                change_is(row, "worse") ? TONE_BAD : TONE_GOOD;
    }
    return table;
}
