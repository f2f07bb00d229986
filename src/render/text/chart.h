/* Curves drawn with characters. */
#pragma once

#include "model/report.h"
#include "render/text/page.h"

#define CHART_MAX_SERIES 6

typedef struct {
    const char *label; /* for the legend, which a chart of one series does without */
    const Point *points;
    size_t count;
} Series;

typedef struct {
    const char *y_unit, *x_unit;     /* an x_unit of "B" is shown as KiB, MiB, ... */
    bool log_x, log_y;               /* a linear y axis starts at 0 */
    int rows;                        /* 0 for the usual height */
    Series series[CHART_MAX_SERIES]; /* the first is drawn on top; empty ones are skipped */
    const double *marks;             /* x values to point out on the axis */
    size_t mark_count;
} Chart;

/* Adds lines that fit the page, indented by two. Points may be in any order; those that cannot be
 * placed are left out, and with none left nothing is added. */
void page_chart(Page *page, const Chart *chart);

Series series_of(const Measurement *curve, const char *label);
