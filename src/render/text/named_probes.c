#include "render/text/named_probes.h"

#include "render/text/chart.h"

static const ProbeId probes[] = {PROBE_TIMESLICE, PROBE_BANDWIDTH, PROBE_COMPUTE,  PROBE_CHASE,
                                 PROBE_COPIES,    PROBE_QUEUE,     PROBE_SUSTAINED};

static bool is_of_probe(const Measurement *measurement, ProbeId probe)
{
    /* Copies to all GPUs at once are shown beside those to one. */
    ProbeId own = measurement->figure == FIGURE_HOST_TO_DEVICE_TOGETHER
                      ? PROBE_COPIES
                      : figure_catalog[measurement->figure].probe;
    return own == probe && measurement->devices.count == 1;
}

static void add_figure(Page *page, const Measurement *figure)
{
    bool far = measurement_has_param(figure, "numa", "far");
    AUTO_FREE char *name = text_format("%s%s", figure->id, far ? ", far node" : "");
    page_add(page, "  GPU %d  %-27s %7s ", figure->devices.items[0], name,
             text_figure(figure->value).text);
    if (!(figure->limit > 0)) {
        page_add(page, "%s\n", figure->unit);
        return;
    }
    page_add(page, "%-8s", figure->unit);
    page_bar(page, figure->value / figure->limit, 10);
    page_add(page, " %3.0f%% of %s\n", 100 * figure->value / figure->limit,
             text_figure(figure->limit).text);
}

static void add_curve(Page *page, const Measurement *curve)
{
    page_add(page, "  GPU %d  %s\n", curve->devices.items[0], curve->id);
    page_chart(page,
               &(Chart){curve->unit, curve->x_unit, .rows = 5, .series = {series_of(curve, NULL)}});
}

void text_named_probes(Page *page, const Report *report)
{
    const Facts *section = json_object_get(report->sections, "bench");
    for (size_t probe = 0; probe < COUNT_OF(probes); probe++) {
        bool first = true;
        if (!member_lists(section, "probes", probe_names[probes[probe]]))
            continue;
        FOR_EACH(measurement, report->measurements) {
            if (!is_of_probe(measurement, probes[probe]))
                continue;
            if (first) {
                page_gap(page);
                page_styled_paragraph(page, STYLE_BOLD, "", probe_names[probes[probe]]);
            }
            first = false;
            if (measurement->points.count > 0)
                add_curve(page, measurement);
            else if (known(measurement->value))
                add_figure(page, measurement);
        }
    }
}
