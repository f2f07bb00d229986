/* What bench's probes show of a card: each study's sentences, curves and tables. */
#include "render/html/curves.h"
#include "render/html/sections.h"
#include "render/html/table.h"

#include <stdlib.h>

#define MOST_CURVES 3
#define MOST_PRODUCTS (PLOT_MAX_LINES - 1)

/* clang-format off */
static const struct {
    const char *topic, *title;
    CurveKind curves[MOST_CURVES];
} studies[] = {
    {"latency", "Latency",
     {{FIGURE_LATENCY_CURVE, "One dependent load, by working set", "working set", .log_x = true,
       .marks = "Each mark is the step at which that cache runs out."},
      {FIGURE_LATENCY_CYCLES, "The same in clock cycles", "working set", .log_x = true}}},
    {"inflight", "Loads in flight",
     {{FIGURE_INFLIGHT_CURVE, "Reads, by the loads that each thread has under way", .log_x = true}}},
    {"blocks", "Block size",
     {{FIGURE_BLOCKS_CURVE, "A copy through shared memory", "threads per block", .plain = "barrier"},
      {FIGURE_BLOCKS_BARRIER, "What one barrier costs", .x_name = "threads per block"}}},
    {"launch", "Launches and timers",
     {{FIGURE_LAUNCH_BLOCKS, "An empty kernel, by the size of its grid", .log_x = true, .log_y = true},
      {FIGURE_LAUNCH_TIMER, "What each timer reads", "the kernel's true length, us",
       .log_x = true, .log_y = true, .marks = "From its mark on, a timer can be trusted."}}},
    {"memory", "Memory access",
     {{FIGURE_MEMORY_BY_SIZE, "Reads, by working set", "working set", .log_x = true,
       .marks = "Each mark is the step at which that cache runs out."},
      {FIGURE_MEMORY_BY_STRIDE, "Useful bytes, by stride", "stride", .log_x = true, .log_y = true},
      {FIGURE_MEMORY_BY_OFFSET, "By offset from a 128-byte boundary", .x_name = "offset"}}},
    {"host", "Host copies",
     {{FIGURE_HOST_BY_SIZE, "Copies by size", "size of one copy", .log_x = true, .split = "direction",
       .marks = "The mark is where pinned copies to the device reach half their speed."}}},
    {"indexing", "Indexing",
     {{FIGURE_INDEXING_CURVE, "By the array's dimensions", .split = "function",
       .marks = "From the mark on, index arithmetic is the limit."}}},
    {.topic = "linalg", .title = "Linear algebra"},
};
/* clang-format on */

static const Column size_columns[] = {
    {"threads", "Threads", CELL_WHOLE},
    {"with_barrier", "GB/s", CELL_FIGURE},
    {"without_barrier", "No barrier", CELL_FIGURE},
    {"resident_blocks", "Blocks per SM", CELL_WHOLE},
    {"resident_warps", "Warps per SM", CELL_WHOLE},
    {"limited_by", "Limited by", CELL_TEXT},
    {0},
};

static const Column product_columns[] = {
    {"name", "Product", CELL_TEXT},
    {"rows", "Rows", CELL_WHOLE},
    {"cold_us", "Cold, us", CELL_FIGURE},
    {"warm_us", "Warm, us", CELL_FIGURE},
    {"tflops", "TFLOP/s", CELL_FIGURE},
    {"flops_per_byte", "FLOP per byte", CELL_FIGURE},
    {"bound", "Bound by", CELL_TEXT},
    {"share", "Share of it", CELL_BAR},
    {0},
};

static void add_roofline(Text *html, const Facts *details)
{
    const json_t *products = json_object_get(details, "products");
    size_t count = json_array_size(products);
    AUTO_FREE Point *points = alloc_zeroed(count + 1, sizeof *points);
    Plot plot = {.caption = "Roofline",
                 .x_unit = "FLOP per byte",
                 .y_unit = "TFLOP/s",
                 .log_x = true,
                 .log_y = true,
                 .note = "Each product at its smallest and its largest size, from a cold cache."};
    double left = NAN, right = NAN;
    for (size_t i = 0; i < count; i++) {
        const Facts *row = json_array_get(products, i);
        const char *name = member_text(row, "name");
        points[i] = (Point){member_number(row, "flops_per_byte"), member_number(row, "tflops")};
        left = fmin(left, points[i].x / 2);
        right = fmax(right, points[i].x * 2);
        if (plot.line_count > 0 && text_equal(plot.lines[plot.line_count - 1].label, name))
            plot.lines[plot.line_count - 1].count++;
        else if (plot.line_count < MOST_PRODUCTS)
            plot_add_line(&plot, (Line){name, &points[i], 1, LINE_POINTS});
    }
    double memory = member_number(details, "memory_roof");
    double arithmetic = member_number(details, "arithmetic_roof");
    double slope = memory / 1000, ridge = arithmetic / slope;
    left = fmin(left, ridge / 2);
    const Point roof[] = {
        {left, left * slope}, {ridge, arithmetic}, {fmax(right, 2 * ridge), arithmetic}};
    AUTO_FREE char *label = text_format("roofs: %s GB/s and %s TFLOP/s", text_figure(memory).text,
                                        text_figure(arithmetic).text);
    if (count > 0 && known(ridge))
        plot_add_line(&plot, (Line){label, roof, COUNT_OF(roof), LINE_GUIDE});
    html_plot(html, &plot);
}

static void add_study(Text *html, const Report *report, size_t study, const Insight *insight)
{
    Text body = {0}, charts = {0};
    html_paragraphs(&body, &insight->sentences);
    for (size_t i = 0; i < MOST_CURVES && studies[study].curves[i].id; i++)
        html_curves(&charts, report, &studies[study].curves[i], insight->devices.items[0], insight);
    add_roofline(&charts, insight->details);
    html_wrap(&body, "<div class=charts>", &charts, "</div>");
    Text sizes = {0};
    html_table(&sizes, size_columns, json_object_get(insight->details, "sizes"));
    html_wrap(&body, "<details class=raw><summary>Every size</summary>", &sizes, "</details>");
    html_table(&body, product_columns, json_object_get(insight->details, "products"));
    html_part(html, studies[study].title, &body);
}

static void add_device(Text *html, const Report *report, const Device *device)
{
    FOR_EACH(insight, report->diagnosis.insights) {
        if (insight->devices.count != 1 || insight->devices.items[0] != device->index)
            continue;
        for (size_t study = 0; study < COUNT_OF(studies); study++)
            if (text_equal(insight->topic, studies[study].topic))
                add_study(html, report, study, insight);
    }
}

void html_studies(Text *html, const Report *report)
{
    FOR_EACH(device, report->devices) {
        Text body = {0};
        add_device(&body, report, device);
        AUTO_FREE char *title = device_title(device);
        bool folded = html->length > 0;
        if (body.length > 0)
            html_add(html, folded ? "<details><summary>%s</summary>\n" : "<p><b>%s</b></p>\n",
                     title);
        html_wrap(html, "", &body, folded ? "</details>" : "");
    }
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, "omitted")) {
            html_add(html, "<h3>%s</h3>", member_text(insight->details, "probe"));
            html_paragraphs(html, &insight->sentences);
        }
}
