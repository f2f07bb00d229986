#include "render/text/named_probes.h"

#include "render/text/chart.h"

static const struct {
    const char *probe;
    const char *ids[4]; /* how the ids of its measurements start */
} probes[] = {
    {"timeslice", {"time.lost", "sm.usable"}},
    {"bandwidth", {"memory.read", "memory.write", "memory.copy", "memory.triad"}},
    {"compute", {"compute.", "clock.sm"}},
    {"chase", {"latency.dram"}},
    {"copies", {"host.to_device", "host.from_device", "host.both"}},
    {"queue", {"launch.queued", "launch.round_trip", "cpu.wait"}},
    {"sustained", {"sustained."}},
};

static bool is_of_probe(const Measurement *measurement, size_t probe)
{
    for (size_t i = 0; i < COUNT_OF(probes[probe].ids); i++)
        if (text_starts_with(measurement->id, probes[probe].ids[i]))
            return measurement->devices.count == 1;
    return false;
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
        if (!fact_lists(section, "probes", probes[probe].probe))
            continue;
        FOR_EACH(measurement, report->measurements) {
            if (!is_of_probe(measurement, probe))
                continue;
            if (first) {
                page_gap(page);
                page_styled_paragraph(page, STYLE_BOLD, "", probes[probe].probe);
            }
            first = false;
            if (measurement->points.count > 0)
                add_curve(page, measurement);
            else if (known(measurement->value))
                add_figure(page, measurement);
        }
    }
}
