/* Charts on a terminal. */
#include "render/text/draw.h"

#include <string.h>

enum { USUAL_ROWS = 9, MAX_ROWS = 24, Y_LABEL_WIDTH = 9, CHART_MARGINS = Y_LABEL_WIDTH + 6 };

typedef struct {
    ChartAxes axes;
    int rows, columns;
    unsigned char cells[MAX_ROWS][PAGE_WIDTH]; /* 0, or one above the series drawn there */
} CharacterGrid;

static const char *glyph(const Page *page, size_t series)
{
    static const char *const round[CHART_MAX_SERIES] = {"●", "○", "+", "x", "◆", "◇", "■", "□"};
    static const char *const plain[CHART_MAX_SERIES] = {"*", "o", "+", "x", "#", "=", "@", "%"};
    return (page->unicode ? round : plain)[series];
}

static int cell_of(const ChartAxis *axis, double value, int cells)
{
    return (int)lround(axis_share(axis, value) * (cells - 1));
}

static void fill_grid(CharacterGrid *grid, const Chart *chart)
{
    for (size_t i = chart->series_count; i-- > 0;)
        FOR_EACH(point, chart->series[i].points)
            if (axes_take(&grid->axes, point))
                grid->cells[cell_of(&grid->axes.y, point.y, grid->rows)]
                           [cell_of(&grid->axes.x, point.x, grid->columns)] =
                    (unsigned char)(i + 1);
}

static void add_legend(Page *page, const Chart *chart)
{
    AUTO_STRINGS Strings entries = {0};
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->series[i].label)
            LIST_ADD(entries, text_format("%s %s", glyph(page, i), chart->series[i].label));
    AUTO_FREE char *lead =
        text_format("  %*s  ", Y_LABEL_WIDTH, chart->y_unit ? chart->y_unit : "");
    if (entries.count > 1)
        page_list(page, lead, &entries, "   ");
    else if (chart->y_unit)
        page_add(page, "  %*s\n", Y_LABEL_WIDTH, chart->y_unit);
}

static void add_row(Page *page, const CharacterGrid *grid, int row)
{
    bool labelled = (grid->rows - 1 - row) % 2 == 0 || row == 0;
    ShortText label = text_figure(axis_value(&grid->axes.y, (double)row / (grid->rows - 1)));
    page_add(page, "  %*.*s %s", Y_LABEL_WIDTH, Y_LABEL_WIDTH, labelled ? label.text : "",
             page->unicode ? (labelled ? "┤" : "│") : "|");
    int end = grid->columns;
    while (end > 0 && !grid->cells[row][end - 1])
        end--;
    for (int column = 0; column < end; column++)
        page_add(page, "%s",
                 grid->cells[row][column] ? glyph(page, grid->cells[row][column] - 1U) : " ");
    page_add(page, "\n");
}

static void add_x_axis(Page *page, const CharacterGrid *grid, const Chart *chart)
{
    bool marked[PAGE_WIDTH] = {0};
    for (size_t i = 0; i < chart->mark_count; i++)
        if (axis_covers(&grid->axes.x, chart->marks[i].at))
            marked[cell_of(&grid->axes.x, chart->marks[i].at, grid->columns)] = true;
    page_add(page, "  %*s %s", Y_LABEL_WIDTH, "", page->unicode ? "└" : "+");
    for (int column = 0; column < grid->columns; column++)
        page_add(page, "%s",
                 page->unicode ? (marked[column] ? "▲" : "─") : (marked[column] ? "^" : "-"));
    page_add(page, "\n");
}

/* Ticks go by powers of two, as sizes, counts and block shapes do. */
static void add_x_labels(Page *page, const CharacterGrid *grid, const Chart *chart)
{
    const ChartAxis *axis = &grid->axes.x;
    double label_columns = axis_is_bytes(axis) ? 9 : 7;
    AxisTicks ticks = axis_ticks(axis, TICKS_BINARY, label_columns / (grid->columns - 1));
    AUTO_TEXT Text line = {0};
    FOR_EACH(tick, ticks) {
        ShortText label = axis_label(axis, tick);
        int length = (int)strlen(label.text);
        int column = (int)fmin(fmax(cell_of(axis, tick, grid->columns) - (length - 1) / 2.0, 0),
                               grid->columns + 2 - length);
        if (column > (int)line.length || (column == 0 && line.length == 0))
            text_add(&line, "%*s%s", column - (int)line.length, "", label.text);
    }
    page_add(page, "  %*s  %s\n", Y_LABEL_WIDTH, "", text_view(&line));
    if (chart->x_unit && !axis_is_bytes(axis))
        page_add(page, "%*s\n", page_width(page) - 2,
                 chart->x_name ? chart->x_name : chart->x_unit);
}

void page_chart(Page *page, const Chart *chart)
{
    CharacterGrid grid = {
        .axes = chart_axes(chart),
        .rows = chart->rows > 1 && chart->rows <= MAX_ROWS ? chart->rows : USUAL_ROWS,
        .columns = page_width(page) - CHART_MARGINS,
    };
    if (!known(grid.axes.x.low))
        return;
    fill_grid(&grid, chart);
    add_legend(page, chart);
    for (int row = grid.rows - 1; row >= 0; row--)
        add_row(page, &grid, row);
    add_x_axis(page, &grid, chart);
    add_x_labels(page, &grid, chart);
}
