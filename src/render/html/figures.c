/* Each figure against its limit, with a column for each GPU. */
#include "render/html/sections.h"

#include <stdlib.h>

#define MOST_COLUMNS 8
#define FEW_COLUMNS 2
#define MOST_VARIANTS 16

static const struct {
    FigureId id;
    const char *label;
} figures[] = {
    {FIGURE_MEMORY_READ, "Memory read"},
    {FIGURE_MEMORY_WRITE, "Memory write"},
    {FIGURE_MEMORY_COPY, "Memory copy"},
    {FIGURE_MEMORY_TRIAD, "Memory triad"},
    {FIGURE_COMPUTE_FP32, "fp32"},
    {FIGURE_COMPUTE_FP64, "fp64"},
    {FIGURE_COMPUTE_TENSOR, "Tensor"},
    {FIGURE_CLOCK_SM, "SM clock"},
    {FIGURE_HOST_TO_DEVICE, "Host to GPU"},
    {FIGURE_HOST_FROM_DEVICE, "GPU to host"},
    {FIGURE_HOST_BOTH, "Both ways at once"},
    {FIGURE_HOST_TO_DEVICE_TOGETHER, "Host to all GPUs at once"},
    {FIGURE_HOST_TO_DEVICE_PAGEABLE, "Host to GPU, pageable"},
    {FIGURE_HOST_FROM_DEVICE_PAGEABLE, "GPU to host, pageable"},
    {FIGURE_LATENCY_L1, "L1 latency"},
    {FIGURE_LATENCY_L2, "L2 latency"},
    {FIGURE_LATENCY_DRAM, "DRAM latency"},
    {FIGURE_LAUNCH_QUEUED, "Queued launch"},
    {FIGURE_LAUNCH_ROUND_TRIP, "Launch and wait"},
};

typedef struct {
    const Device *device;
    LIST(const Measurement *) figures;
} Gauged;

static bool same_row(const Measurement *a, const Measurement *b)
{
    return text_equal(a->id, b->id) && text_equal(a->unit, b->unit) &&
           json_equal(a->params, b->params);
}

static void add_cell(Text *html, const Gauged *gpu, const Measurement *row)
{
    html_add(html, "<td>");
    FOR_EACH(figure, gpu->figures) {
        if (!same_row(figure, row))
            continue;
        double share = figure->value / figure->limit;
        html_add(html, "<b>%s</b>", text_figure(figure->value).text);
        if (known(share))
            html_add(html, " <small>%.0f%% of %s</small>", 100 * share,
                     text_figure(figure->limit).text);
        html_bar(html, share);
        break;
    }
    html_add(html, "</td>");
}

static void add_rows(Text *html, const Gauged *gpus, size_t count, FigureId id, const char *label)
{
    const Measurement *rows[MOST_VARIANTS];
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++)
        FOR_EACH(figure, gpus[i].figures) {
            bool wanted = figure->figure == id && row_count < MOST_VARIANTS;
            for (size_t row = 0; wanted && row < row_count; row++)
                wanted = !same_row(rows[row], figure);
            if (wanted)
                rows[row_count++] = figure;
        }
    for (size_t row = 0; row < row_count; row++) {
        AUTO_FREE char *variant = params_in_words(rows[row]->params, NULL);
        html_add(html, "<tr><th scope=row>%s <small>%s%s%s</small></th>", label, rows[row]->unit,
                 *variant ? ", " : "", variant);
        for (size_t i = 0; i < count; i++)
            add_cell(html, &gpus[i], rows[row]);
        html_add(html, "</tr>\n");
    }
}

static bool has_alarm(const Report *report, int device)
{
    FOR_EACH(finding, report->diagnosis.findings)
        if (finding->severity > SEVERITY_NOTE && indices_contain(&finding->devices, device))
            return true;
    return false;
}

static void add_names(Text *html, const Gauged *gpus, size_t count)
{
    for (size_t first = 0, next = 0; first < count; first = next) {
        AUTO_INDICES Indices alike = {0};
        const Device *device = gpus[first].device;
        do
            LIST_ADD(alike, gpus[next++].device->index);
        while (next < count && text_equal(gpus[next].device->name, device->name));
        AUTO_FREE char *which = indices_describe(&alike);
        if (device->name)
            html_add(html, "<p><b>%s:</b> %s</p>",
                     fact_is_true(device->facts, FACT_IS_CPU) ? "CPU" : which, device->name);
    }
}

static void add_table(Text *html, const Report *report, const Gauged *gpus, size_t count)
{
    add_names(html, gpus, count);
    html_add(html, "<div class=scroll><table class='figures %s'><thead><tr><th>Figure</th>",
             count <= FEW_COLUMNS ? "few" : "many");
    for (size_t i = 0; i < count; i++)
        if (fact_is_true(gpus[i].device->facts, FACT_IS_CPU))
            html_add(html, "<th scope=col>CPU</th>");
        else if (has_alarm(report, gpus[i].device->index))
            html_add(html, "<th scope=col>GPU %d <span title='See the findings'>▲</span></th>",
                     gpus[i].device->index);
        else
            html_add(html, "<th scope=col>GPU %d</th>", gpus[i].device->index);
    html_add(html, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_rows(html, gpus, count, figures[i].id, figures[i].label);
    html_add(html, "</tbody></table></div>\n");
}

static void add_key(Text *html, const Report *report, const Gauged *gpus, size_t count)
{
    bool any_limit = false, any_alarm = false;
    for (size_t i = 0; i < count; i++) {
        any_alarm |= has_alarm(report, gpus[i].device->index);
        FOR_EACH(figure, gpus[i].figures)
            any_limit |= known(figure->limit);
    }
    if (any_limit)
        html_add(html, "<p class=aside>A limit is what the rated clocks and links allow; a healthy "
                       "card stays somewhat below it.</p>\n");
    if (any_alarm)
        html_add(html, "<p class=aside>▲ marks a GPU with a warning or a fault.</p>\n");
}

static Gauged gauge(const Report *report, const Device *device)
{
    Gauged gpu = {.device = device};
    FOR_EACH(figure, report->measurements) {
        if (figure->devices.count != 1 || figure->devices.items[0] != device->index)
            continue;
        for (size_t i = 0; i < COUNT_OF(figures) && known(figure->value); i++)
            if (figure->figure == figures[i].id)
                LIST_ADD(gpu.figures, figure);
    }
    return gpu;
}

void html_figures(Text *html, const Report *report)
{
    LIST(Gauged) gpus = {0};
    FOR_EACH(device, report->devices) {
        Gauged gpu = gauge(report, device);
        if (gpu.figures.count > 0)
            LIST_ADD(gpus, gpu);
    }
    for (size_t first = 0; first < gpus.count; first += MOST_COLUMNS)
        add_table(html, report, gpus.items + first,
                  gpus.count - first < MOST_COLUMNS ? gpus.count - first : MOST_COLUMNS);
    add_key(html, report, gpus.items, gpus.count);
    html_insights(html, report, "accuracy", NO_DEVICE);
    FOR_EACH(gpu, gpus)
        free(gpu.figures.items);
    free(gpus.items);
}
