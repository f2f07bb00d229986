/* A chart as series and marks, which both text and HTML draw. */
#pragma once

#include "render/view/axis.h"

#define CHART_MAX_SERIES 8
#define CHART_MAX_MARKS 16

typedef enum { SERIES_JOINED, SERIES_POINTS, SERIES_GUIDE } SeriesStyle;

typedef struct {
    const char *label; /* for the legend; may be NULL */
    SeriesStyle style;
    LIST(Point) points; /* in any order */
} ChartSeries;

typedef struct {
    double at;
    const char *label; /* a page leaves out a mark without one */
} ChartMark;

typedef struct {
    const char *caption, *note;           /* above and below it; may be NULL */
    const char *x_name, *x_unit, *y_unit; /* the name replaces the unit; "B" is shown as KiB, ... */
    bool log_x, log_y;                    /* a linear y axis starts at 0 */
    int rows;                             /* on a terminal; 0 for the usual height */
    bool page_only;
    ChartSeries series[CHART_MAX_SERIES]; /* the first is drawn on top */
    size_t series_count;
    ChartMark marks[CHART_MAX_MARKS]; /* at an x */
    size_t mark_count;
    ChartMark level; /* at a y */
    struct {
        const json_t *counts; /* of equal bins; may be NULL */
        double low, high;
    } histogram;
    Strings texts; /* from chart_text */
} Chart;

void chart_clear(Chart *chart);
#define AUTO_CHART __attribute__((cleanup(chart_clear)))

typedef LIST(Chart) Charts;
void charts_clear(Charts *charts);
#define AUTO_CHARTS __attribute__((cleanup(charts_clear)))

/* A text that lasts as long as the chart. */
const char *chart_text(Chart *chart, const char *format, ...) PRINTF_LIKE(2);
/* These copy the points, and ignore what is empty or no longer fits. */
void chart_add_series(Chart *chart, const char *label, SeriesStyle style, const Point *points,
                      size_t count);
void chart_add_mark(Chart *chart, double x, const char *label);

/* Axes that just cover the series. Their ranges are not known if no point can be placed. */
typedef struct {
    ChartAxis x, y;
} ChartAxes;
ChartAxes chart_axes(const Chart *chart);
bool axes_take(const ChartAxes *axes, Point point);
