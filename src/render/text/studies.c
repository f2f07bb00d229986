/* The studies: in a bench report each with its charts and tables, and otherwise a sentence each. */
#include "model/curve.h"
#include "model/report.h"
#include "render/render.h"
#include "render/text/chart.h"
#include "render/text/named_probes.h"

typedef struct {
    const char *label, *params;
} Variant;

typedef struct {
    const char *topic;
    FigureId id;
    const char *caption, *x_name; /* x_name replaces the curve's own unit */
    bool log_x, log_y;
    int rows;
    Variant variants[CHART_MAX_SERIES]; /* none for a curve without params */
} Drawing;

/* clang-format off */
static const Drawing figures[] = {
    {"latency", FIGURE_LATENCY_CURVE, "One dependent load, by working set", .log_x = true, .rows = 11},
    {"inflight", FIGURE_INFLIGHT_CURVE, "Reads, by the loads that each thread has under way", .log_x = true,
     .rows = 11,
     .variants = {{"16 loads", "loads=16"}, {"8", "loads=8"}, {"4", "loads=4"}, {"2", "loads=2"},
                  {"1", "loads=1"}}},
    {"blocks", FIGURE_BLOCKS_CURVE, "A copy through shared memory, by block size",
     .variants = {{"with the barrier", NULL}, {"without", "barrier=false"}}},
    {"launch", FIGURE_LAUNCH_TIMER, "What each timer reads", "the kernel's true length, us", true, true, 11,
     {{"inside", "timer=inside"}, {"events", "timer=events"}, {"host", "timer=host"},
      {"host, not waiting", "timer=no-wait"}}},
    {"memory", FIGURE_MEMORY_BY_SIZE, "Reads, by working set", .log_x = true, .log_y = true},
    {"memory", FIGURE_MEMORY_BY_STRIDE, "Useful bytes, by stride", NULL, true, true, 7,
     {{"read", "access=read"}, {"write", "access=write"}}},
    {"memory", FIGURE_MEMORY_BY_OFFSET, "By offset from a 128-byte boundary", .rows = 7,
     .variants = {{"read", "access=read"}, {"write", "access=write"}}},
    {"host", FIGURE_HOST_BY_SIZE, "To the device, by size", .log_x = true, .rows = 7,
     .variants = {{"pinned", "direction=to_device memory=pinned engine=copy"},
                  {"pageable", "direction=to_device memory=pageable"},
                  {"by a kernel", "direction=to_device engine=kernel"}}},
    {"host", FIGURE_HOST_BY_SIZE, "From the device, by size", .log_x = true, .rows = 7,
     .variants = {{"pinned", "direction=from_device memory=pinned engine=copy"},
                  {"pageable", "direction=from_device memory=pageable"},
                  {"by a kernel", "direction=from_device engine=kernel"}}},
    {"indexing", FIGURE_INDEXING_CURVE, "cube, by the array's dimensions", .rows = 7,
     .variants = {{"64-bit", "function=cube addressing=64-bit"},
                  {"32-bit", "function=cube addressing=32-bit"},
                  {"division-free", "function=cube addressing=division-free"}}},
    {"indexing", FIGURE_INDEXING_CURVE, "sin, by the array's dimensions", .rows = 7,
     .variants = {{"64-bit", "function=sin addressing=64-bit"},
                  {"32-bit", "function=sin addressing=32-bit"},
                  {"division-free", "function=sin addressing=division-free"}}},
};
/* clang-format on */

static const char *const topics[] = {"latency", "inflight", "blocks",   "launch",
                                     "memory",  "host",     "indexing", "linalg"};

static void add_figure(Page *page, const Report *report, const Insight *insight,
                       const Drawing *figure)
{
    int device = insight->devices.items[0];
    Chart chart = {.log_x = figure->log_x, .log_y = figure->log_y, .rows = figure->rows};
    size_t count = 0;
    for (size_t i = 0; i < CHART_MAX_SERIES && (i == 0 || figure->variants[i].label); i++) {
        const Variant *variant = &figure->variants[i];
        const Measurement *curve =
            variant->params ? report_variant(report, figure->id, device, "%s", variant->params)
                            : report_find(report, figure->id, device);
        if (!curve || curve->points.count == 0)
            continue;
        chart.series[count++] = series_of(curve, variant->label);
        chart.y_unit = curve->unit;
        /* A CPU's caches would all lie on the bottom row. */
        chart.log_y |=
            text_equal(curve->unit, "ns") && curve_highest(curve).y > 50 * curve_lowest(curve).y;
        chart.x_unit = figure->x_name ? figure->x_name : curve->x_unit;
    }
    if (count == 0)
        return;

    double marks[16];
    const json_t *listed = json_object_get(insight->details, "marks");
    for (size_t i = 0; i < json_array_size(listed) && chart.mark_count < COUNT_OF(marks); i++)
        if (text_equal(member_text(json_array_get(listed, i), "measurement"),
                       figure_catalog[figure->id].id))
            marks[chart.mark_count++] = member_number(json_array_get(listed, i), "x");
    chart.marks = marks;
    page_styled_paragraph(page, STYLE_DIM, "  ", figure->caption);
    page_chart(page, &chart);
    page_gap(page);
}

static ShortText cell(const Facts *row, const char *name)
{
    return member_known(row, name) ? text_figure(member_number(row, name)) : (ShortText){"-"};
}

static void add_block_sizes(Page *page, const json_t *sizes)
{
    if (json_array_size(sizes) == 0)
        return;
    bool resident = member_known(json_array_get(sizes, 0), "limited_by");
    page_add(page, "  threads     GB/s  no barrier%s\n",
             resident ? "  blocks/SM  warps/SM  limited by" : "");
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const Facts *row = json_array_get(sizes, i);
        page_add(page, "  %7d %8s %11s", member_int(row, "threads", 0),
                 cell(row, "with_barrier").text, cell(row, "without_barrier").text);
        if (member_known(row, "limited_by"))
            page_add(page, " %10d %9d  %s", member_int(row, "resident_blocks", 0),
                     member_int(row, "resident_warps", 0), member_text(row, "limited_by"));
        page_add(page, "\n");
    }
    page_gap(page);
}

static void add_products(Page *page, const json_t *products)
{
    if (json_array_size(products) == 0)
        return;
    page_add(page, "         rows  cold us  warm us  TFLOP/s  FLOP/B  bound by     share of it\n");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const Facts *row = json_array_get(products, i);
        page_add(page, "  %s %6d %8s %8s %8s %7s", member_text(row, "name"),
                 member_int(row, "rows", 0), cell(row, "cold_us").text, cell(row, "warm_us").text,
                 cell(row, "tflops").text, cell(row, "flops_per_byte").text);
        if (member_known(row, "bound")) {
            page_add(page, "  %-12s ", member_text(row, "bound"));
            page_bar(page, member_number(row, "share"), 10);
            page_add(page, " %3.0f%%", 100 * member_number(row, "share"));
        }
        page_add(page, "\n");
    }
    page_gap(page);
}

static void add_heading(Page *page, const Report *report, const char *subject,
                        const Indices *devices)
{
    AUTO_FREE char *where = indices_describe(devices);
    AUTO_FREE char *heading = report->devices.count > 1 && *where
                                  ? text_format("%s, %s", subject, where)
                                  : text_copy(subject);
    page_gap(page);
    page_styled_paragraph(page, STYLE_BOLD, "", heading);
}

static void add_in_full(Page *page, const Report *report, const Insight *insight, const char *title)
{
    add_heading(page, report, title, &insight->devices);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (text_equal(figures[i].topic, insight->topic))
            add_figure(page, report, insight, &figures[i]);
    add_block_sizes(page, json_object_get(insight->details, "sizes"));
    add_products(page, json_object_get(insight->details, "products"));
    FOR_EACH(sentence, insight->sentences)
        page_paragraph(page, "  ", "%s", sentence);
}

static bool is_study(const Insight *insight)
{
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (text_equal(insight->topic, topics[i]))
            return insight->devices.count == 1 && insight->sentences.count > 0;
    return false;
}

/* The first GPU of each model stands for the others. */
static void add_in_short(Page *page, const Report *report)
{
    AUTO_STRINGS Strings models = {0};
    FOR_EACH(device, report->devices) {
        const char *model = device->name ? device->name : "";
        if (strings_contain(&models, model))
            continue;
        FOR_EACH(insight, report->diagnosis.insights) {
            if (!is_study(insight) || insight->devices.items[0] != device->index)
                continue;
            if (!strings_contain(&models, model))
                add_heading(page, report, "How it works inside (`gpuwhy bench` draws the curves)",
                            &insight->devices);
            strings_add_once(&models, model);
            AUTO_FREE char *lead = text_format("  %-9s ", insight->topic);
            page_paragraph(page, lead, "%s", insight->sentences.items[0]);
        }
    }
}

void text_studies(Page *page, const Report *report)
{
    if (!text_equal(report->command, "bench")) {
        add_in_short(page, report);
        return;
    }
    text_named_probes(page, report);
    FOR_EACH(insight, report->diagnosis.insights)
        if (is_study(insight))
            add_in_full(page, report, insight, insight->topic);
        else if (text_equal(insight->topic, "omitted"))
            add_in_full(page, report, insight, member_text(insight->details, "probe"));
}
