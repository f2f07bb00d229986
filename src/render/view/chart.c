#include "render/view/chart.h"

#include <stdlib.h>

void chart_clear(Chart *chart)
{
    for (size_t i = 0; i < chart->series_count; i++)
        free(chart->series[i].points.items);
    strings_clear(&chart->texts);
    *chart = (Chart){0};
}

void charts_clear(Charts *charts)
{
    FOR_EACH(chart, *charts)
        chart_clear(&chart);
    free(charts->items);
    *charts = (Charts){0};
}

const char *chart_text(Chart *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    LIST_ADD(chart->texts, text);
    return text;
}

void chart_add_series(Chart *chart, const char *label, SeriesStyle style, const Point *points,
                      size_t count)
{
    if (chart->series_count == CHART_MAX_SERIES || count == 0)
        return;
    ChartSeries *series = &chart->series[chart->series_count++];
    *series = (ChartSeries){.label = label, .style = style};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(series->points, points[i]);
}

void chart_add_mark(Chart *chart, double x, const char *label)
{
    if (chart->mark_count < CHART_MAX_MARKS && known(x))
        chart->marks[chart->mark_count++] = (ChartMark){x, label};
}

bool axes_take(const ChartAxes *axes, Point point)
{
    return axis_takes(&axes->x, point.x) && axis_takes(&axes->y, point.y);
}

ChartAxes chart_axes(const Chart *chart)
{
    ChartAxes axes = {{chart->x_unit, chart->log_x, NAN, NAN},
                      {chart->y_unit, chart->log_y, chart->log_y ? NAN : 0, NAN}};
    for (size_t i = 0; i < chart->series_count; i++)
        FOR_EACH(point, chart->series[i].points)
            if (axes_take(&axes, point)) {
                axis_include(&axes.x, point.x);
                axis_include(&axes.y, point.y);
            }
    return axes;
}
