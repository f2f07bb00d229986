/* Charts as inline SVG. */
#include "render/html/draw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* About a phone's width, so that text keeps its size there and grows on a desk. */
#define WIDTH 400
#define LEFT 50.0
#define RIGHT 378.0
#define AREA_HEIGHT 175.0
#define BELOW 42
#define FLAG_HEIGHT 13.0
#define CHARACTER_WIDTH 6.0
#define LONGEST_MARK 40
#define MOST_MARKERS 40
#define TICK_SPACING 0.2
/* Rounding lengthens the y axis, which should keep the step that it was rounded to. */
#define FINER_UPWARDS 0.8

/* Around the origin. */
static const char *const markers[CHART_MAX_SERIES] = {
    "m-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0",
    "m-2.6-2.6h5.2v5.2h-5.2z",
    "m0-3.6l3.4 6h-6.8z",
    "m0-3.6l3.6 3.6l-3.6 3.6l-3.6-3.6z",
    "m-3-3l6 6m0-6l-6 6",
    "m0 3.6l3.4-6h-6.8z",
    "m-3.8 0h7.6m-3.8-3.8v7.6",
    "m-2.8-3.4l6 3.4l-6 3.4z",
};

typedef struct {
    ChartAxes axes;
    double top, bottom;
} ChartArea;

static double x_at(const ChartArea *area, double x)
{
    return LEFT + axis_share(&area->axes.x, x) * (RIGHT - LEFT);
}

static double y_at(const ChartArea *area, double y)
{
    return area->bottom - axis_share(&area->axes.y, y) * AREA_HEIGHT;
}

/* Sizes and counts of threads come in powers of two. */
static TickBase base_of(const ChartAxis *axis)
{
    bool binary = axis_is_bytes(axis) || text_starts_with(axis->unit, "threads") ||
                  text_starts_with(axis->unit, "warps");
    return binary ? TICKS_BINARY : TICKS_DECIMAL;
}

/* False if there is nothing to draw. */
static bool fit_axes(const Chart *chart, ChartAxes *axes)
{
    *axes = chart_axes(chart);
    const json_t *counts = chart->histogram.counts;
    if (counts) {
        axis_include(&axes->x, chart->histogram.low);
        axis_include(&axes->x, chart->histogram.high);
        for (size_t i = 0; i < chart->mark_count; i++)
            axis_include(&axes->x, chart->marks[i].at);
        /* Keeps the ticks of a count whole. */
        axis_include(&axes->y, 1 / TICK_SPACING);
    }
    for (size_t i = 0; i < json_array_size(counts); i++)
        axis_include(&axes->y, value_to_number(json_array_get(counts, i)));
    if (!known(axes->x.low))
        return false;
    if (chart->level.label)
        axis_include(&axes->y, chart->level.at * 1.08);
    if (counts)
        axis_round(&axes->x, TICKS_DECIMAL, TICK_SPACING);
    else
        axis_include(&axes->x, 0);
    axis_round(&axes->y, TICKS_DECIMAL, TICK_SPACING);
    return true;
}

/* A histogram's ticks may differ in the fifth digit, and a million has to fit the margin. */
static ShortText tick_label(const ChartAxis *axis, double value)
{
    ShortText label = axis_label(axis, value);
    if (!axis_is_bytes(axis))
        snprintf(label.text, sizeof label.text, value < 1e6 ? "%.6g" : "%.4gM",
                 value < 1e6 ? value : value / 1e6);
    return label;
}

static void add_axes(Text *html, const Chart *chart, const ChartArea *area)
{
    const ChartAxis *x = &area->axes.x, *y = &area->axes.y;
    AxisTicks across = axis_ticks(x, base_of(x), TICK_SPACING);
    AxisTicks up = axis_ticks(y, TICKS_DECIMAL, TICK_SPACING * FINER_UPWARDS);
    FOR_EACH(tick, up) {
        html_add(html, "<path class=grid d='M%.0f %.1fH%.0f'/>", LEFT, y_at(area, tick), RIGHT);
        html_add(html, "<text class=end x=%.0f y=%.1f>%s</text>", LEFT - 5, y_at(area, tick) + 4,
                 tick_label(y, tick).text);
    }
    html_add(html, "<path class=axis d='M%.0f %.1fH%.0f'/>", LEFT, area->bottom, RIGHT);
    FOR_EACH(tick, across) {
        html_add(html, "<path class=axis d='M%.1f %.1fv4'/>", x_at(area, tick), area->bottom);
        html_add(html, "<text class=mid x=%.1f y=%.1f>%s</text>", x_at(area, tick),
                 area->bottom + 17, tick_label(x, tick).text);
    }
    const char *unit = text_equal(x->unit, "s") ? "time, s" : x->unit;
    html_add(html, "<text class='mid unit' x=%.0f y=%.1f>%s%s</text>", (LEFT + RIGHT) / 2,
             area->bottom + 35, chart->x_name ? chart->x_name : unit, x->log ? " (log scale)" : "");
    html_add(html,
             "<text class='mid unit' transform='translate(10 %.1f) rotate(-90)'>%s%s</text>\n",
             (area->top + area->bottom) / 2, y->unit, y->log ? " (log scale)" : "");
}

typedef struct {
    double x, left, right;
    int row; /* above the chart, from 0; -1 if it is off the axis */
} MarkFlag;

/* Gives each mark's label the lowest row in which it is clear of the others. Returns the rows. */
static int arrange_flags(const Chart *chart, const ChartArea *area, MarkFlag *flags)
{
    int rows = 0;
    for (size_t i = 0; i < chart->mark_count; i++) {
        flags[i] = (MarkFlag){.row = -1};
        if (!chart->marks[i].label || !axis_covers(&area->axes.x, chart->marks[i].at))
            continue;
        double width = CHARACTER_WIDTH * (double)strnlen(chart->marks[i].label, LONGEST_MARK);
        double at = x_at(area, chart->marks[i].at);
        double left = fmax(LEFT - 3, fmin(at - width / 2, WIDTH - 2 - width));
        flags[i] = (MarkFlag){at, left, left + width, 0};
        for (size_t other = 0; other < i;)
            if (flags[other].row == flags[i].row && flags[other].left < flags[i].right + 4 &&
                flags[i].left < flags[other].right + 4) {
                flags[i].row++;
                other = 0;
            } else {
                other++;
            }
        rows = flags[i].row >= rows ? flags[i].row + 1 : rows;
    }
    return rows;
}

static void add_marks(Text *html, const Chart *chart, const ChartArea *area, const MarkFlag *flags)
{
    for (size_t i = 0; i < chart->mark_count; i++)
        if (flags[i].row >= 0)
            html_add(html, "<path class=rule d='M%.1f %.1fV%.1f'/>", flags[i].x, area->bottom,
                     area->top - 2 - flags[i].row * FLAG_HEIGHT);
    for (size_t i = 0; i < chart->mark_count; i++) {
        if (flags[i].row < 0)
            continue;
        const char *full = chart->marks[i].label;
        size_t length = strnlen(full, LONGEST_MARK);
        while ((full[length] & 0xc0) == 0x80)
            length--;
        AUTO_FREE char *label = text_format("%.*s%s", (int)length, full, full[length] ? "…" : "");
        html_add(html, "<text class='mid flag' x=%.1f y=%.1f>%s</text>",
                 (flags[i].left + flags[i].right) / 2, area->top - 5 - flags[i].row * FLAG_HEIGHT,
                 label);
    }
    if (chart->level.label && axis_covers(&area->axes.y, chart->level.at)) {
        double at = y_at(area, chart->level.at);
        html_add(html, "<path class=rule d='M%.0f %.1fH%.0f'/>", LEFT, at, RIGHT);
        /* Curves that start above a limit end on it, and the others approach it from below. */
        bool on_left =
            chart->series_count > 0 && chart->series[0].points.items[0].y > chart->level.at;
        html_add(html, "<text class='%s flag' x=%.0f y=%.1f>%s</text>", on_left ? "" : "end",
                 on_left ? LEFT + 2 : RIGHT, at - 4, chart->level.label);
    }
}

static void add_histogram(Text *html, const Chart *chart, const ChartArea *area)
{
    size_t bins = json_array_size(chart->histogram.counts);
    if (!axis_covers(&area->axes.x, chart->histogram.low) ||
        !axis_covers(&area->axes.x, chart->histogram.high))
        return;
    double left = x_at(area, chart->histogram.low), right = x_at(area, chart->histogram.high);
    for (size_t i = 0; i < bins; i++) {
        double count = value_to_number(json_array_get(chart->histogram.counts, i));
        double width = (right - left) / (double)bins, drawn = fmax(width - 1, 2);
        if (!(count > 0) || !axis_covers(&area->axes.y, count))
            continue;
        /* One among a thousand must still show. */
        double height = fmax(area->bottom - y_at(area, count), 3);
        html_add(html,
                 "<rect class=bin x=%.1f y=%.1f width=%.1f height=%.1f><title>%.0f</title></rect>",
                 left + ((double)i + 0.5) * width - drawn / 2, area->bottom - height, drawn, height,
                 count);
    }
}

static int by_x(const void *a, const void *b)
{
    double first = ((const Point *)a)->x, second = ((const Point *)b)->x;
    return (first > second) - (first < second);
}

static void add_series(Text *html, const ChartSeries *line, size_t number, const ChartArea *area)
{
    AUTO_FREE Point *points = alloc_zeroed(line->points.count, sizeof *points);
    size_t count = 0;
    for (size_t i = 0; i < line->points.count; i++)
        if (axes_take(&area->axes, line->points.items[i]))
            points[count++] = line->points.items[i];
    qsort(points, count, sizeof *points, by_x);

    html_add(html, "<g class=s%zu>", number);
    if (line->style != SERIES_POINTS && count > 1) {
        html_add(html, "<polyline class=%s points='",
                 line->style == SERIES_GUIDE ? "guide" : "line");
        for (size_t i = 0; i < count; i++)
            html_add(html, "%.1f,%.1f ", x_at(area, points[i].x), y_at(area, points[i].y));
        html_add(html, "'/>");
    }
    /* A dense curve gets a few markers, at other places than its neighbours'. */
    size_t stride = count <= MOST_MARKERS || line->style == SERIES_POINTS ? 1 : count / 8;
    for (size_t i = number * stride / CHART_MAX_SERIES; line->style != SERIES_GUIDE && i < count;
         i += stride)
        html_add(html, "<path class=marker d='M%.1f %.1f%s'><title>%s: %s %s</title></path>",
                 x_at(area, points[i].x), y_at(area, points[i].y), markers[number],
                 axis_label(&area->axes.x, points[i].x).text, text_figure(points[i].y).text,
                 area->axes.y.unit);
    html_add(html, "</g>\n");
}

static void add_legend(Text *html, const Chart *chart)
{
    Text items = {0};
    for (size_t i = 0; i < chart->series_count; i++) {
        const ChartSeries *line = &chart->series[i];
        if (!line->label || !*line->label)
            continue;
        html_add(&items, "<li><svg class=s%zu viewBox='0 0 30 10' aria-hidden=true>", i);
        if (line->style != SERIES_POINTS)
            html_add(&items, "<path class=%s d='M0 5h30'/>",
                     line->style == SERIES_GUIDE ? "guide" : "line");
        if (line->style != SERIES_GUIDE)
            html_add(&items, "<path class=marker d='M15 5%s'/>", markers[i]);
        html_add(&items, "</svg>%s</li>", line->label);
    }
    html_wrap(html, "<ul class=legend>", &items, "</ul>");
}

static void add_chart(Text *html, const Chart *chart)
{
    ChartArea area = {0};
    if (!fit_axes(chart, &area.axes))
        return;
    MarkFlag flags[CHART_MAX_MARKS];
    area.top = 10 + arrange_flags(chart, &area, flags) * FLAG_HEIGHT;
    area.bottom = area.top + AREA_HEIGHT;

    html_add(html, "<figure><figcaption>%s</figcaption>\n", chart->caption);
    html_add(html, "<svg class=chart viewBox='0 0 %d %.0f' role=img aria-label='%s'>\n", WIDTH,
             area.bottom + BELOW, chart->caption);
    add_axes(html, chart, &area);
    add_histogram(html, chart, &area);
    add_marks(html, chart, &area, flags);
    for (size_t i = chart->series_count; i-- > 0;)
        add_series(html, &chart->series[i], i, &area);
    html_add(html, "</svg>\n");
    add_legend(html, chart);
    if (chart->note)
        html_add(html, "<p class=aside>%s</p>", chart->note);
    html_add(html, "</figure>\n");
}

void html_charts(Text *html, const Charts *charts)
{
    Text figures = {0};
    FOR_EACH(chart, *charts)
        add_chart(&figures, &chart);
    html_wrap(html, "<div class=charts>", &figures, "</div>");
}
