#include "render/text/chart.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_ROWS = 9, MAX_ROWS = 24 };
enum { LABEL_WIDTH = 9, COLUMNS = PAGE_WIDTH - LABEL_WIDTH - 6, TICK_COLUMNS = 9 };

typedef struct {
    bool logarithmic;
    double low, high;
} Axis;

typedef struct {
    Axis x, y;
    int rows;
    unsigned char cells[MAX_ROWS][COLUMNS]; /* 0, or one above the series drawn there */
} Plot;

static const char *glyph(const Page *page, size_t series)
{
    static const char *const round[CHART_MAX_SERIES] = {"●", "○", "+", "x", "◆", "◇"};
    static const char *const plain[CHART_MAX_SERIES] = {"*", "o", "+", "x", "#", "="};
    return (page->unicode ? round : plain)[series];
}

static bool axis_takes(const Axis *axis, double value)
{
    return fabs(value) < 1e30 && (axis->logarithmic ? value > 1e-30 : value >= 0);
}

static bool plot_takes(const Plot *plot, Point point)
{
    return axis_takes(&plot->x, point.x) && axis_takes(&plot->y, point.y);
}

static void axis_cover(Axis *axis, double value)
{
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

static int axis_cell(const Axis *axis, double value, int cells)
{
    double share = axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);
    return known(share) ? (int)lround(share * (cells - 1)) : 0;
}

static double axis_value(const Axis *axis, double share)
{
    return axis->logarithmic ? axis->low * pow(axis->high / axis->low, share)
                             : axis->low + share * (axis->high - axis->low);
}

/* False if there is nothing to draw. */
static bool plot_fill(Plot *plot, const Chart *chart)
{
    plot->x = (Axis){chart->log_x, NAN, NAN};
    plot->y = (Axis){chart->log_y, chart->log_y ? NAN : 0, NAN};
    plot->rows = chart->rows > 1 && chart->rows <= MAX_ROWS ? chart->rows : USUAL_ROWS;
    for (size_t s = 0; s < CHART_MAX_SERIES; s++)
        for (size_t i = 0; i < chart->series[s].count; i++) {
            Point point = chart->series[s].points[i];
            if (plot_takes(plot, point)) {
                axis_cover(&plot->x, point.x);
                axis_cover(&plot->y, point.y);
            }
        }
    for (size_t s = CHART_MAX_SERIES; s-- > 0;)
        for (size_t i = 0; i < chart->series[s].count; i++) {
            Point point = chart->series[s].points[i];
            if (plot_takes(plot, point))
                plot->cells[axis_cell(&plot->y, point.y, plot->rows)]
                           [axis_cell(&plot->x, point.x, COLUMNS)] = (unsigned char)(s + 1);
        }
    return known(plot->x.low);
}

static void add_heading(Page *page, const Chart *chart)
{
    AUTO_TEXT Text legend = {0};
    size_t shown = 0;
    for (size_t s = 0; s < CHART_MAX_SERIES; s++)
        if (chart->series[s].count && chart->series[s].label)
            text_add(&legend, "%s%s %s", shown++ ? "   " : "", glyph(page, s),
                     chart->series[s].label);
    AUTO_FREE char *lead = text_format("  %*s  ", LABEL_WIDTH, chart->y_unit ? chart->y_unit : "");
    if (shown > 1)
        page_paragraph(page, lead, "%s", text_view(&legend));
    else if (chart->y_unit)
        page_add(page, "  %*s\n", LABEL_WIDTH, chart->y_unit);
}

static void add_row(Page *page, const Plot *plot, int row)
{
    bool labelled = (plot->rows - 1 - row) % 2 == 0 || row == 0;
    ShortText label = text_figure(axis_value(&plot->y, (double)row / (plot->rows - 1)));
    page_add(page, "  %*.*s %s", LABEL_WIDTH, LABEL_WIDTH, labelled ? label.text : "",
             page->unicode ? (labelled ? "┤" : "│") : "|");
    int end = COLUMNS;
    while (end > 0 && !plot->cells[row][end - 1])
        end--;
    for (int column = 0; column < end; column++)
        page_add(page, "%s",
                 plot->cells[row][column] ? glyph(page, plot->cells[row][column] - 1U) : " ");
    page_add(page, "\n");
}

static void add_x_axis(Page *page, const Plot *plot, const Chart *chart)
{
    bool marked[COLUMNS] = {0};
    for (size_t i = 0; i < chart->mark_count; i++)
        if (chart->marks[i] >= plot->x.low && chart->marks[i] <= plot->x.high)
            marked[axis_cell(&plot->x, chart->marks[i], COLUMNS)] = true;
    page_add(page, "  %*s %s", LABEL_WIDTH, "", page->unicode ? "└" : "+");
    for (int column = 0; column < COLUMNS; column++)
        page_add(page, "%s",
                 page->unicode ? (marked[column] ? "▲" : "─") : (marked[column] ? "^" : "-"));
    page_add(page, "\n");
}

static ShortText x_label(double x, bool bytes)
{
    if (bytes)
        return text_bytes(x);
    if (x >= 100)
        return text_figure(x);
    ShortText small;
    snprintf(small.text, sizeof small.text, "%.3g", x);
    return small;
}

/* Ticks go by powers of two, as sizes, counts and block shapes do. */
static void add_x_labels(Text *line, const Axis *axis, bool bytes)
{
    double low = axis->logarithmic ? log2(axis->low) : axis->low;
    double high = axis->logarithmic ? log2(axis->high) : axis->high;
    double least = (high - low) * (TICK_COLUMNS - !bytes * 2) / (COLUMNS - 1);
    double step = axis->logarithmic ? ceil(least) : exp2(ceil(log2(least)));
    if (!axis->logarithmic && high - low >= 1)
        step = fmax(step, 1);
    double first = axis->logarithmic ? ceil(low) : ceil(low / step) * step;
    if (!(step > 0) || !(first <= high)) {
        text_add(line, "%s", x_label(axis->low, bytes).text);
        return;
    }
    for (int tick = 0; tick < COLUMNS && first + tick * step <= high; tick++) {
        double x = axis->logarithmic ? exp2(first + tick * step) : first + tick * step;
        ShortText label = x_label(x, bytes);
        int length = (int)strlen(label.text);
        int column = (int)fmin(fmax(axis_cell(axis, x, COLUMNS) - (length - 1) / 2.0, 0),
                               COLUMNS + 2 - length);
        if (column > (int)line->length || (column == 0 && line->length == 0))
            text_add(line, "%*s%s", column - (int)line->length, "", label.text);
    }
}

static void add_x_legend(Page *page, const Plot *plot, const Chart *chart)
{
    bool bytes = text_equal(chart->x_unit, "B");
    AUTO_TEXT Text line = {0};
    add_x_labels(&line, &plot->x, bytes);
    page_add(page, "  %*s  %s\n", LABEL_WIDTH, "", text_view(&line));
    if (chart->x_unit && !bytes)
        page_add(page, "%*s\n", PAGE_WIDTH - 2, chart->x_unit);
}

void page_chart(Page *page, const Chart *chart)
{
    Plot plot = {0};
    if (!plot_fill(&plot, chart))
        return;
    add_heading(page, chart);
    for (int row = plot.rows - 1; row >= 0; row--)
        add_row(page, &plot, row);
    add_x_axis(page, &plot, chart);
    add_x_legend(page, &plot, chart);
}

Series series_of(const Measurement *curve, const char *label)
{
    return curve ? (Series){label, curve->points.items, curve->points.count} : (Series){0};
}
