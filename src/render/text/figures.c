/* The main figures beside their limits, with like GPUs in one table. */
#include "diagnose/rule.h"
#include "render/render.h"
#include "render/text/chart.h"

#include <stdlib.h>

#define BAR_WIDTH 10
#define CHART_ROWS 5

static const FigureId curves[] = {FIGURE_SUSTAINED_CLOCK, FIGURE_SUSTAINED_POWER,
                                  FIGURE_SUSTAINED_TEMPERATURE};

typedef LIST(const Subject *) Group;

typedef struct {
    const Measurement *lowest, *highest;
} Span;

static const char *brief_of(FigureId id)
{
    return figure_catalog[id].brief ? figure_catalog[id].brief : figure_catalog[id].label;
}

static Span span_of(const Group *group, FigureId id)
{
    Span span = {0};
    FOR_EACH(gpu, *group)
        FOR_EACH(figure, gpu->measurements) {
            if (figure->figure != id || !measurement_is_plain(figure))
                continue;
            if (!span.lowest || figure->value < span.lowest->value)
                span.lowest = figure;
            if (!span.highest || figure->value > span.highest->value)
                span.highest = figure;
        }
    return span;
}

static char *describe_span(Span span)
{
    ShortText low = text_figure(span.lowest->value), high = text_figure(span.highest->value);
    bool same = text_equal(low.text, high.text);
    return text_format("%s%s%s %s", low.text, same ? "" : "-", same ? "" : high.text,
                       span.lowest->unit);
}

static void add_row(Page *page, const char *label, Span span)
{
    AUTO_FREE char *measured = describe_span(span);
    double limit = span.lowest->limit, share = span.lowest->value / limit;
    page_add(page, "  %-12s %22s", label, measured);
    /* A cache, or a faster board of the same name, shows that this is not the limit. */
    bool outrun = share > 1 && text_starts_with(span.lowest->id, "memory.");
    if (known(share) && !outrun) {
        page_add(page, " %9s  ", text_figure(limit).text);
        page_bar(page, share, BAR_WIDTH);
        page_add(page, " %3.0f%%", 100 * share);
    }
    page_add(page, "\n");
}

/* These follow in running text, so that one GPU fits one screen. */
static void add_others(Page *page, const Group *group)
{
    /* Lines break between figures, never inside one. */
    size_t column = 0;
    FOR_EACH_FIGURE(id) {
        if (figure_catalog[id].shown != SHOWN_ASIDE)
            continue;
        Span span = span_of(group, id);
        if (!span.lowest)
            continue;
        AUTO_FREE char *measured = describe_span(span);
        AUTO_TEXT Text item = {0};
        text_add(&item, "%s %s", brief_of(id), measured);
        bool breaks = column > 0 && column + item.length + 3 > PAGE_WIDTH;
        page_add(page, "%s%s", column == 0 ? "  " : breaks ? ",\n  " : ", ", text_view(&item));
        column = (breaks ? 0 : column) + 2 + item.length;
    }
    if (column > 0)
        page_add(page, "\n");
}

static void add_heading(Page *page, const Group *group)
{
    AUTO_INDICES Indices indices = {0};
    FOR_EACH(gpu, *group)
        LIST_ADD(indices, gpu->index);
    const Device *device = group->items[0]->device;
    AUTO_FREE char *gpus =
        fact_is_true(device->facts, FACT_IS_CPU) ? text_copy("CPU") : indices_describe(&indices);
    AUTO_TEXT Text heading = {0};
    text_add(&heading, "%s", gpus);
    if (device->name)
        text_add(&heading, ": %s", device->name);
    if (group->count == 1 && device->bus_id)
        text_add(&heading, " at %s", device->bus_id);
    page_paragraph(page, "", "%s", text_view(&heading));
}

static void add_group(Page *page, const Group *group)
{
    Page table = {.color = page->color, .unicode = page->unicode};
    bool has_limit = false;
    FOR_EACH_FIGURE(id) {
        if (figure_catalog[id].shown != SHOWN_AS_BAR)
            continue;
        Span span = span_of(group, id);
        if (span.lowest) {
            add_row(&table, figure_catalog[id].label, span);
            has_limit |= known(span.lowest->limit);
        }
    }
    /* A lone GPU's problem needs their lines. */
    const Subject *first = group->items[0];
    if (!lists_not_checked(first->report) || first->report->devices.count > 1 ||
        first->report->diagnosis.verdict != VERDICT_PROBLEMS)
        add_others(&table, group);
    if (table.text.length > 0) {
        page_gap(page);
        /* The answer has mostly named a lone GPU already. */
        const Device *device = first->device;
        bool named = has_limit && first->report->devices.count == 1 &&
                     text_contains(first->report->diagnosis.answer, device->name);
        if (!named)
            add_heading(page, group);
        if (has_limit)
            page_add(page, "  %-20s %14s %9s\n", named && device->bus_id ? device->bus_id : "",
                     "measured", "limit");
        page_add(page, "%s", text_view(&table.text));
    }
    text_clear(&table.text);
}

/* GPUs share a table if they are one model with the same troubles. */
static char *kind_of(const Subject *gpu)
{
    Text kind = {0};
    text_add(&kind, "%s\n%g", gpu->device->name ? gpu->device->name : "",
             fact_number(gpu->facts, FACT_SM_COUNT));
    FOR_EACH(finding, gpu->findings)
        if (finding->severity > SEVERITY_NOTE || finding->ignored ||
            cause_catalog[finding->cause].symptom)
            text_add(&kind, "\n%s", finding_cause_id(finding));
    return text_take(&kind);
}

static void add_groups(Page *page, const Subject *gpus, size_t count)
{
    AUTO_STRINGS Strings kinds = {0};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(kinds, kind_of(&gpus[i]));
    AUTO_FREE bool *shown = alloc_zeroed(count + 1, sizeof *shown);
    for (size_t first = 0; first < count; first++) {
        Group group = {0};
        for (size_t i = first; i < count && !(shown[first] && group.count == 0); i++)
            if (text_equal(kinds.items[first], kinds.items[i])) {
                LIST_ADD(group, &gpus[i]);
                shown[i] = true;
            }
        if (group.count > 0)
            add_group(page, &group);
        free(group.items);
    }
}

static void add_sustained(Page *page, const Report *report, const Subject *gpu, bool with_charts)
{
    bool loaded = false;
    FOR_EACH(curve, gpu->measurements)
        loaded |= curve->figure == FIGURE_SUSTAINED_THROUGHPUT && curve->points.count > 1;
    if (!loaded)
        return;
    page_gap(page);
    page_add(page, "Sustained load on %s %d\n",
             fact_is_true(gpu->facts, FACT_IS_CPU) ? "device" : "GPU", gpu->index);
    text_insights(page, report, "sustained", gpu->index);
    for (size_t i = 0; i < COUNT_OF(curves) && with_charts; i++)
        FOR_EACH(curve, gpu->measurements)
            if (curve->figure == curves[i])
                page_chart(page, &(Chart){.y_unit = curve->unit,
                                          .x_unit = "s",
                                          .rows = CHART_ROWS,
                                          .series = {series_of(curve, brief_of(curves[i]))}});
}

static bool has_alarm(const Subject *gpu)
{
    FOR_EACH(finding, gpu->findings)
        if (finding->severity > SEVERITY_NOTE && finding->devices.count > 0)
            return true;
    return false;
}

void text_figures(Page *page, const Report *report)
{
    RuleContext machine;
    Diagnosis diagnosis = report->diagnosis;
    if (!text_equal(report->command, "check") && !text_equal(report->command, "explain"))
        return;
    context_gather(&machine, report, &diagnosis, NULL);
    add_groups(page, machine.gpus.items, machine.gpus.count);
    add_groups(page, machine.cpus.items, machine.cpus.count);
    FOR_EACH(gpu, machine.gpus)
        add_sustained(page, report, &gpu, gpu_position == 0 || has_alarm(&gpu));
    context_clear(&machine);
}
