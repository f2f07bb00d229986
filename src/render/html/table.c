/* Tables, and maps of one number for each pair. */
#include "render/html/draw.h"
#include "render/view/peers.h"

#include <stdlib.h>

/* A larger map would dwarf the page; its caption still gives the range. */
#define MOST_HEAT_ROWS 64
/* Up to here a table of gauges has room for each aside on its figure's line. */
#define FEW_GAUGES 2

static void add_cell(Text *html, const TableColumn *column, TableCell cell, bool heads_row)
{
    html_add(html, heads_row                   ? "<th scope=row>"
                   : column->kind == CELL_NAME ? "<td class=name>"
                   : column_is_numeric(column) ? "<td class=n>"
                                               : "<td>");
    html_add(html, column->kind == CELL_GAUGE ? "<b>%s</b>" : "%s",
             cell.text || column->blank || column->optional ? cell.text : "–");
    if (cell.aside)
        html_add(html, " <small>%s</small>", cell.aside);
    if (known(cell.share))
        html_add(html, "<span class=bar aria-hidden=true><i style='width:%.1f%%'></i></span>",
                 100 * fmax(0, fmin(cell.share, 1)));
    html_add(html, heads_row ? "</th>" : "</td>");
}

void html_table(Text *html, const Table *table)
{
    if (table->rows.count == 0)
        return;
    LIST(size_t) shown = {0};
    size_t gauges = 0;
    FOR_EACH(column, table->columns)
        if (table_shows(table, column_position)) {
            LIST_ADD(shown, column_position);
            gauges += column.kind == CELL_GAUGE;
        }
    html_add(html, "<div class=scroll><table class='%s'><thead><tr>",
             gauges > FEW_GAUGES ? "figures many"
             : gauges            ? "figures few"
                                 : "");
    FOR_EACH(at, shown) {
        const TableColumn *column = &table->columns.items[at];
        html_add(html, "<th scope=col%s>%s%s%s</th>", column_is_numeric(column) ? " class=n" : "",
                 column->heading, column->under ? ", " : "", column->under);
    }
    html_add(html, "</tr></thead><tbody>\n");
    FOR_EACH(row, table->rows) {
        bool stressed = row.stressed;
        FOR_EACH(cell, row.cells)
            stressed |= cell.tone != TONE_PLAIN;
        html_add(html, stressed ? "<tr class=stressed>" : "<tr>");
        FOR_EACH(at, shown)
            add_cell(html, &table->columns.items[at], table_cell(&row, at), gauges && at == 0);
        html_add(html, "</tr>\n");
    }
    html_add(html, "</tbody></table></div>\n");
    free(shown.items);
}

void html_folded_table(Text *html, const char *title, const Table *table)
{
    Text body = {0};
    html_table(&body, table);
    html_fold(html, title, &body);
}

static void add_heat_row(Text *html, const HeatMap *map, size_t row, double highest)
{
    html_add(html, "<tr><th scope=row>%s</th>", map->labels.items[row]);
    for (size_t cell = row * map->labels.count; cell < (row + 1) * map->labels.count; cell++) {
        double value = map->values[cell];
        html_add(html, "<td style='--heat:%.2f'>", value > 0 ? value / highest : 0);
        if (map->notes && map->notes[cell])
            html_add(html, "<small>%s</small>", map->notes[cell]);
        html_add(html, "%s</td>", known(value) ? text_figure(value).text : "–");
    }
    html_add(html, "</tr>\n");
}

void html_heat_map(Text *html, const HeatMap *map)
{
    size_t count = map->labels.count;
    CellRange range = cell_range(map->values, count);
    double lowest = range.lowest, highest = range.highest;
    if (!known(highest))
        return;
    html_add(html, "<figure%s><figcaption>%s <small>",
             count > NARROW_HEAT_ROWS ? " class=wide" : "", map->caption);
    if (text_equal(text_figure(lowest).text, text_figure(highest).text))
        html_add(html, "All are %s.", text_figure(lowest).text);
    else
        html_add(html, "From %s to %s; stronger colour is higher.", text_figure(lowest).text,
                 text_figure(highest).text);
    html_add(html, "</small></figcaption>\n");
    if (count <= MOST_HEAT_ROWS) {
        html_add(html, "<div class=scroll><table class=heat><thead><tr><th>%s</th>", map->corner);
        FOR_EACH(label, map->labels)
            html_add(html, "<th scope=col>%s</th>", label);
        html_add(html, "</tr></thead><tbody>\n");
        for (size_t row = 0; row < count; row++)
            add_heat_row(html, map, row, highest);
        html_add(html, "</tbody></table></div>");
    }
    html_add(html, "</figure>\n");
}
