#include "render/html/curves.h"

#include "model/curve.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this ratio the low points of a staircase would all lie on the axis. */
#define WIDEST_LINEAR_RATIO 50

typedef LIST(const Measurement *) Curves;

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
                    json_object_set_new(names, name, json_true());
    }
    return names;
}

static char *label_of(const CurveKind *kind, const Measurement *curve, const Facts *names,
                      bool with_gpus)
{
    AUTO_FREE char *variant = params_in_words(curve->params, names);
    AUTO_FREE char *gpus = with_gpus ? indices_describe(&curve->devices) : text_copy("");
    if (!*variant && json_object_size(names) > 0)
        text_assign(&variant, kind->plain ? kind->plain : "plain");
    return text_format("%s%s%s", gpus, *gpus && *variant ? ", " : "", variant);
}

/* A mark that is named after one part of a split belongs to that part alone. */
static bool marks_another_part(const Report *report, const CurveKind *kind, const char *label,
                               const char *part)
{
    if (part && !text_equal(label, part))
        FOR_EACH(curve, report->measurements)
            if (curve->figure == kind->id && measurement_has_param(curve, kind->split, label))
                return true;
    return false;
}

static const char *part_of(const CurveKind *kind, const Measurement *curve)
{
    return kind->split ? member_text(curve->params, kind->split) : NULL;
}

static void add_chart(Text *html, const Report *report, const CurveKind *kind,
                      const Measurement *const *curves, size_t count, const Insight *insight)
{
    const char *part = part_of(kind, curves[0]);
    AUTO_FREE char *caption =
        text_format("%s%s%s", kind->caption, part ? ": " : "", part ? part : "");
    for (char *next = caption; (next = strchr(next, '_'));)
        *next = ' ';
    Plot plot = {.caption = caption,
                 .x_name = kind->x_name,
                 .x_unit = curves[0]->x_unit,
                 .y_unit = curves[0]->unit,
                 .log_x = kind->log_x,
                 .log_y = kind->log_y};
    json_auto_t *names = telling_params(curves, count);
    AUTO_STRINGS Strings labels = {0};
    for (size_t i = 0; i < count; i++) {
        const Measurement *curve = curves[i];
        LIST_ADD(labels, label_of(kind, curve, names, !insight && report->devices.count > 1));
        plot_add_line(
            &plot, (Line){labels.items[i], curve->points.items, curve->points.count, LINE_JOINED});
        plot.log_y |= text_starts_with(curve->id, "latency.") &&
                      curve_highest(curve).y > WIDEST_LINEAR_RATIO * curve_lowest(curve).y;
    }
    AUTO_FREE char *limit = text_format(
        "%s limit: %s", figure_catalog[kind->id].limit == LIMIT_MEMORY ? "DRAM" : "link",
        text_figure(curves[0]->limit).text);
    if (known(curves[0]->limit))
        plot.level = (Mark){curves[0]->limit, limit};
    const json_t *marks = insight ? json_object_get(insight->details, "marks") : NULL;
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);
        if (text_equal(member_text(mark, "measurement"), figure_catalog[kind->id].id) &&
            !marks_another_part(report, kind, member_text(mark, "label"), part))
            plot_add_mark(&plot, member_number(mark, "x"), member_text(mark, "label"));
    }
    plot.note = plot.mark_count > 0 ? kind->marks : NULL;
    html_plot(html, &plot);
}

static bool share_chart(const CurveKind *kind, const Measurement *a, const Measurement *b)
{
    return text_equal(a->unit, b->unit) &&
           (!part_of(kind, a) || text_equal(part_of(kind, a), part_of(kind, b)));
}

void html_curves(Text *html, const Report *report, const CurveKind *kind, int device,
                 const Insight *insight)
{
    Curves curves = {0};
    FOR_EACH(curve, report->measurements)
        if (curve->points.count > 0 && curves.count < REPORT_MAX_DEVICES &&
            curve->figure == kind->id &&
            (device == NO_DEVICE || measurement_is_of(curve, kind->id, device)))
            LIST_ADD(curves, curve);
    for (size_t first = 0; first < curves.count; first++) {
        const Measurement *together[PLOT_MAX_LINES] = {curves.items[first]};
        size_t count = 1;
        if (!together[0])
            continue;
        for (size_t i = first + 1; i < curves.count && count < PLOT_MAX_LINES; i++)
            if (curves.items[i] && share_chart(kind, together[0], curves.items[i])) {
                together[count++] = curves.items[i];
                curves.items[i] = NULL;
            }
        add_chart(html, report, kind, together, count, insight);
    }
    free(curves.items);
}
