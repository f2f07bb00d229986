#include "render/view/curves.h"

#include "model/curve.h"
#include "render/view/words.h"

#include <stdlib.h>

/* Beyond this ratio the low points of a staircase would all lie on the axis. */
#define WIDEST_LINEAR_RATIO 50

static Chart empty_chart(const Measurement *curve, const char *caption)
{
    const Figure *figure = &figure_catalog[curve->figure];
    Chart chart = {.x_name = figure->chart.x_name,
                   .x_unit = curve->x_unit,
                   .y_unit = curve->unit,
                   .log_x = figure->chart.x == SCALE_LOG,
                   .log_y = figure->chart.y == SCALE_LOG,
                   .rows = figure->chart.rows,
                   .page_only = figure->chart.page_only};
    AUTO_FREE char *title = as_title(figure->label ? figure->label : curve->id);
    chart.caption = chart_text(&chart, "%s", caption ? caption : title);
    if (known(curve->limit))
        chart.level =
            (ChartMark){curve->limit, chart_text(&chart, "%s limit: %s",
                                                 figure->limit == LIMIT_MEMORY ? "DRAM" : "link",
                                                 text_figure(curve->limit).text)};
    return chart;
}

static void add_curve(Chart *chart, const Measurement *curve, const char *label)
{
    chart_add_series(chart, label, SERIES_JOINED, curve->points.items, curve->points.count);
    chart->log_y |= figure_catalog[curve->figure].chart.y == SCALE_LOG_IF_STEEP &&
                    curve_highest(curve).y > WIDEST_LINEAR_RATIO * curve_lowest(curve).y;
}

Chart chart_of_curve(const Measurement *curve)
{
    Chart chart = empty_chart(curve, NULL);
    add_curve(&chart, curve, NULL);
    return chart;
}

/* A mark that is named after another of the figure's charts keeps its name for that one. */
static void add_marks(Chart *chart, FigureId id, const CurveChoice *part, const Insight *insight)
{
    const ChartStyle *style = &figure_catalog[id].chart;
    const json_t *marks = insight ? json_object_get(insight->details, "marks") : NULL;
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);
        const char *label = member_text(mark, "label");
        for (const CurveChoice *other = style->parts; other < style->parts + CHART_STYLE_PARTS;
             other++)
            if (other != part && text_equal(other->mark, label))
                label = NULL;
        if (text_equal(member_text(mark, "measurement"), figure_catalog[id].id))
            chart_add_mark(chart, member_number(mark, "x"), label);
    }
    chart->note = chart->mark_count > 0 ? style->marks : NULL;
}

/* A choice without params stands for the curve that has none. */
static bool is_chosen(const Measurement *curve, const CurveChoice *choice)
{
    AUTO_STRINGS Strings settings = params_as_settings(curve->params);
    for (size_t i = 0; i < COUNT_OF(choice->params) && choice->params[i]; i++)
        if (!strings_contain(&settings, choice->params[i]))
            return false;
    return choice->params[0] || settings.count == 0;
}

/* Takes the curves that it draws out of the list. */
static void add_listed(Charts *charts, MeasurementList *curves, FigureId id,
                       const CurveChoice *part, const Insight *insight)
{
    const CurveChoice *series = figure_catalog[id].chart.series;
    Chart chart = {0};
    for (size_t i = 0; i < CHART_STYLE_SERIES && series[i].label; i++)
        FOR_EACH(curve, *curves) {
            if (!curve || !is_chosen(curve, &series[i]) || (part->label && !is_chosen(curve, part)))
                continue;
            if (chart.series_count == 0)
                chart = empty_chart(curve, part->label);
            add_curve(&chart, curve, series[i].label);
            curves->items[curve_position] = NULL;
            break;
        }
    add_marks(&chart, id, part, insight);
    if (chart.series_count > 0)
        LIST_ADD(*charts, chart);
}

/* The names of the params in which the curves differ. */
static json_t *telling_params(const Measurement *const *curves, size_t count)
{
    json_t *names = json_object();
    for (size_t i = 0; i < count; i++) {
        const char *name;
        const json_t *value;
        json_object_foreach(curves[i]->params, name, value)
            for (size_t other = 0; other < count; other++)
                if (!json_equal(value, json_object_get(curves[other]->params, name)))
                    member_set_flag(names, name, true);
    }
    return names;
}

/* Curves that the catalog does not list are named by their GPUs and params. */
static Chart chart_of_unlisted(const Measurement *const *curves, size_t count, bool with_gpus)
{
    Chart chart = empty_chart(curves[0], NULL);
    /* Beside the listed ones they are extras, and need all their params to be told from those. */
    bool extras = figure_catalog[curves[0]->figure].chart.series[0].label != NULL;
    chart.page_only |= extras;
    json_auto_t *names = extras ? NULL : telling_params(curves, count);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *variant = params_in_words(curves[i]->params, names);
        AUTO_FREE char *gpus = with_gpus ? indices_describe(&curves[i]->devices) : text_copy("");
        add_curve(&chart, curves[i],
                  chart_text(&chart, "%s%s%s", gpus, *gpus && *variant ? ", " : "",
                             *variant || json_object_size(names) == 0 ? variant : "plain"));
    }
    return chart;
}

void charts_add_curves(Charts *charts, const MeasurementList *among, FigureId id,
                       const Insight *insight)
{
    MeasurementList curves = {0}, rest = {0};
    bool with_gpus = false;
    FOR_EACH(curve, *among)
        if (curve->figure == id && curve->points.count > 0 && curves.count < REPORT_MAX_DEVICES) {
            LIST_ADD(curves, curve);
            with_gpus |= !indices_equal(&curve->devices, &curves.items[0]->devices);
        }
    const CurveChoice *parts = figure_catalog[id].chart.parts;
    for (size_t i = 0; i < CHART_STYLE_PARTS && (i == 0 || parts[i].label); i++)
        add_listed(charts, &curves, id, &parts[i], insight);
    FOR_EACH(curve, curves)
        if (curve)
            LIST_ADD(rest, curve);
    for (size_t first = 0; first < rest.count; first += CHART_MAX_SERIES) {
        size_t count = (size_t)fmin(rest.count - first, CHART_MAX_SERIES);
        Chart chart = chart_of_unlisted(rest.items + first, count, with_gpus);
        add_marks(&chart, id, NULL, insight);
        LIST_ADD(*charts, chart);
    }
    free(curves.items);
    free(rest.items);
}

bool figure_is_over_time(const Figure *figure)
{
    return text_equal(figure->x_unit, "s");
}

Charts charts_of_report(const Report *report, bool (*wanted)(const Figure *))
{
    MeasurementList all = {0};
    FOR_EACH(measurement, report->measurements)
        LIST_ADD(all, measurement);
    Charts charts = {0};
    FOR_EACH_FIGURE(id)
        if (wanted(&figure_catalog[id]))
            charts_add_curves(&charts, &all, id, NULL);
    free(all.items);
    return charts;
}
