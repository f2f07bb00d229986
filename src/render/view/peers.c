#include "render/view/peers.h"

#include "model/numbering.h"
#include "render/view/words.h"

CellRange cell_range(const double *cells, size_t side)
{
    CellRange range = {NAN, NAN};
    for (size_t i = 0; i < side * side; i++)
        range = (CellRange){fmin(range.lowest, cells[i]), fmax(range.highest, cells[i])};
    return range;
}

bool peers_has_figures(const Measurement *matrix)
{
    return matrix->matrix && matrix->figure != FIGURE_PEER_ACCESS &&
           known(cell_range(matrix->matrix, matrix->devices.count).lowest);
}

char *peers_label(const Measurement *matrix)
{
    const char *brief = figure_catalog[matrix->figure].brief;
    return text_format("%s%s%s%s", brief ? brief : matrix->id,
                       measurement_has_param(matrix, "engine", "kernel") ? " by kernel"
                       : measurement_has_param(matrix, "engine", "copy") ? " by copy engine"
                                                                         : "",
                       measurement_has_param(matrix, "route", "staged") ? ", staged" : "",
                       measurement_has_param(matrix, "direction", "both-ways") ? ", both ways"
                                                                               : "");
}

/* The row with this label, which is added to `rows` the first time. */
static json_t *row_labelled(json_t *rows, json_t *numbers, const char *label)
{
    size_t number = number_for(numbers, label);
    if (number == json_array_size(rows))
        json_array_append_new(rows, json_pack("{so}", "label", value_of_text(label)));
    return json_array_get(rows, number);
}

Table peers_ranges(const Report *report)
{
    static const TableColumn columns[] = {
        {"between GPUs", CELL_TEXT, 40, .key = "label"},
        {"lowest", CELL_FIGURE, 8, .key = "lowest"},
        {"highest", CELL_FIGURE, 8, .key = "highest"},
        {"", CELL_TEXT, .key = "unit", .tight = true, .blank = true},
        {0},
    };
    json_auto_t *rows = json_array(), *numbers = json_object();
    FOR_EACH(matrix, report->measurements) {
        if (!peers_has_figures(matrix))
            continue;
        AUTO_FREE char *label = peers_label(matrix);
        json_t *row = row_labelled(rows, numbers, label);
        CellRange range = cell_range(matrix->matrix, matrix->devices.count);
        member_set_number(row, "lowest", fmin(range.lowest, member_number(row, "lowest")));
        member_set_number(row, "highest", fmax(range.highest, member_number(row, "highest")));
        member_set_text(row, "unit", matrix->unit);
    }
    Table table = table_new(columns);
    table_add_objects(&table, rows);
    return table;
}

Table peers_matrix(const Measurement *matrix)
{
    Table table = {0};
    table_add_column(&table, (TableColumn){"", CELL_TEXT, .width = 6});
    FOR_EACH(index, matrix->devices) {
        AUTO_FREE char *heading = text_format("%d", index);
        table_add_column(&table, (TableColumn){heading, CELL_FIGURE, .width = 6});
    }
    FOR_EACH(from, matrix->devices) {
        table_add_row(&table);
        table_put(&table, "GPU %d", from);
        for (size_t to = 0; to < matrix->devices.count; to++)
            table_put_number(&table, *measurement_cell(matrix, from_position, to));
    }
    return table;
}

Table peers_contention(const Report *report)
{
    static const TableColumn columns[] = {
        {"each GPU reads the others, ms", CELL_TEXT, 30, .key = "label"},
        {"alone", CELL_FIGURE, 8, .key = "alone"},
        {"together", CELL_FIGURE, 8, .key = "together", .under = "each"},
        {"together", CELL_FIGURE, 8, .key = "together total", .under = "total"},
        {"staggered", CELL_FIGURE, 8, .key = "staggered", .under = "each"},
        {"staggered", CELL_FIGURE, 8, .key = "staggered total", .under = "total"},
        {0},
    };
    json_auto_t *rows = json_array(), *numbers = json_object();
    FOR_EACH(time, report->measurements) {
        const char *schedule = member_text(time->params, "schedule");
        if (time->figure != FIGURE_CONTENTION_TIME || !schedule)
            continue;
        AUTO_FREE char *label =
            text_format("%s%s, %s", text_bytes(member_number(time->details, "buffer_bytes")).text,
                        measurement_has_param(time, "buffer", "fits-l2") ? " (fits L2)" : "",
                        measurement_has_param(time, "loads", "uncached") ? "uncached" : "cached");
        AUTO_FREE char *total = text_format("%s total", schedule);
        json_t *row = row_labelled(rows, numbers, label);
        member_set_number(row, schedule, member_number(time->details, "each_ms"));
        member_set_number(row, total, time->value);
    }
    Table table = table_new(columns);
    table_add_objects(&table, rows);
    return table;
}

Table peers_host_copies(const Report *report)
{
    static const TableColumn columns[] = {
        {"from the host, GB/s", CELL_TEXT, .width = 30},
        {"alone", CELL_FIGURE, .width = 8},
        {"all at once", CELL_FIGURE, .width = 12},
        {0},
    };
    Table table = table_new(columns);
    FOR_EACH(rate, report->measurements)
        if (rate->figure == FIGURE_HOST_TO_DEVICE_TOGETHER && rate->devices.count == 1) {
            table_add_row(&table);
            table_put(&table, "GPU %d", rate->devices.items[0]);
            table_put_number(&table, member_number(rate->details, "alone"));
            table_put_number(&table, rate->value);
        }
    return table;
}

Charts peers_all_reduce_charts(const Report *report)
{
    Charts charts = {0};
    FOR_EACH(bus, report->measurements) {
        if (figure_catalog[bus->figure].resource != RESOURCE_RING || bus->points.count == 0)
            continue;
        if (charts.count == 0 || charts.items[charts.count - 1].series_count == CHART_MAX_SERIES)
            LIST_ADD(charts, (Chart){"Bus bandwidth, by message size", .x_name = "message size",
                                     .x_unit = "B", .y_unit = bus->unit, .log_x = true});
        Chart *chart = &charts.items[charts.count - 1];
        const char *order = member_text(bus->params, "order");
        AUTO_FREE char *params = params_in_words(bus->params, NULL);
        chart_add_series(chart, order ? order : chart_text(chart, "%s", params), SERIES_JOINED,
                         bus->points.items, bus->points.count);
    }
    return charts;
}
