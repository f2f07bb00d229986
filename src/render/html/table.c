#include "render/html/table.h"

#include <stdlib.h>

/* A larger map would dwarf the page; its caption still gives the range. */
#define MOST_HEAT_ROWS 64

static bool is_numeric(CellKind kind)
{
    return kind != CELL_TEXT && kind != CELL_NAME;
}

static void add_number(Text *html, CellKind kind, double value)
{
    if (!known(value))
        html_add(html, "–");
    else if (kind == CELL_WHOLE)
        html_add(html, "%.0f", value);
    else if (kind == CELL_FIGURE)
        html_add(html, "%s", text_figure(value).text);
    else if (kind == CELL_SECONDS)
        html_add(html, "%s", text_seconds(value).text);
    else if (kind == CELL_CHANGE)
        html_add(html, "%s%.1f%%", value < 0 ? "−" : "+", 100 * fabs(value));
    else
        html_add(html, "%.0f%%", 100 * value);
    if (kind == CELL_BAR)
        html_bar(html, value);
}

static void add_cell(Text *html, const Column *column, const json_t *row)
{
    if (is_numeric(column->kind)) {
        html_add(html, "<td class=n>");
        add_number(html, column->kind, member_number(row, column->key));
    } else {
        AUTO_FREE char *words = member_known(row, column->key)
                                    ? value_in_words(json_object_get(row, column->key))
                                    : NULL;
        html_add(html, column->kind == CELL_NAME ? "<td class=name>%s" : "<td>%s", words);
    }
    html_add(html, "</td>");
}

void html_table(Text *html, const Column *columns, const json_t *rows)
{
    LIST(const Column *) shown = {0};
    for (const Column *column = columns; column->key; column++)
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (member_known(json_array_get(rows, i), column->key)) {
                LIST_ADD(shown, column);
                break;
            }
    if (shown.count == 0)
        return;
    html_add(html, "<div class=scroll><table><thead><tr>");
    FOR_EACH(column, shown)
        html_add(html, is_numeric(column->kind) ? "<th class=n>%s</th>" : "<th>%s</th>",
                 column->heading);
    html_add(html, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        html_add(html, member_is_true(row, "stressed") ? "<tr class=stressed>" : "<tr>");
        FOR_EACH(column, shown)
            add_cell(html, column, row);
        html_add(html, "</tr>\n");
    }
    html_add(html, "</tbody></table></div>\n");
    free(shown.items);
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
    double lowest = NAN, highest = NAN;
    for (size_t i = 0; i < count * count; i++) {
        lowest = fmin(lowest, map->values[i]);
        highest = fmax(highest, map->values[i]);
    }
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
