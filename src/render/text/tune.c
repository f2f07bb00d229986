/* A user's kernels: the curves, a few sizes of each, and what they show. */
#include "model/sections/tune.h"
#include "render/render.h"
#include "render/text/chart.h"

/* A longer sweep shows its powers of two and its best size; the chart has the rest. */
#define MOST_ROWS 12

static void add_chart(Page *page, const Report *report, int device)
{
    Chart chart = {.y_unit = "us", .x_unit = "threads"};
    size_t count = 0, longest = 0;
    FOR_EACH(curve, report->measurements)
        if (measurement_is_of(curve, FIGURE_TUNE_CURVE, device) && count < CHART_MAX_SERIES) {
            const char *kernel = member_text(curve->params, "kernel");
            chart.series[count++] = series_of(curve, kernel ? kernel : "");
            longest = curve->points.count > longest ? curve->points.count : longest;
        }
    if (longest > MOST_ROWS)
        page_chart(page, &chart);
}

static void add_row(Page *page, const Facts *row, bool has_occupancy)
{
    const char *status = member_text(row, "status"), *limit = member_text(row, "occupancy_limit");
    double seconds = member_number(row, "seconds"), rate = member_number(row, "bandwidth");
    double occupancy = member_number(row, "occupancy");
    AUTO_TEXT Text line = {0};
    text_add(&line, "  %7d %10s %9s", member_int(row, "threads", 0),
             known(seconds) ? text_seconds(seconds).text : "-",
             known(rate) ? text_figure(rate).text : "-");
    if (known(occupancy))
        text_add(&line, " %9.0f%%  %-13s", 100 * occupancy, limit && occupancy < 1 ? limit : "");
    else if (has_occupancy)
        text_add(&line, "%26s", "");
    if (status && !text_equal(status, OUTCOME_TIMED))
        text_add(&line, "  %s", text_equal(status, STATUS_DIFFERS) ? "output differs" : status);
    while (line.data[line.length - 1] == ' ')
        line.data[--line.length] = '\0';
    page_add_styled(page, text_equal(status, STATUS_BEST) ? STYLE_BOLD : STYLE_PLAIN, line.data);
    page_add(page, "\n");
}

static void add_kernel(Page *page, const Insight *insight)
{
    const char *name = member_text(insight->details, "kernel");
    const json_t *rows = json_object_get(insight->details, "sizes");
    bool has_occupancy = false;
    for (size_t i = 0; i < json_array_size(rows); i++)
        has_occupancy |= member_known(json_array_get(rows, i), "occupancy");
    page_gap(page);
    page_styled_paragraph(page, STYLE_BOLD, "", name);
    page_add(page, "  threads       time      GB/s%s\n",
             has_occupancy ? "  occupancy  limited by" : "");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const Facts *row = json_array_get(rows, i);
        int threads = member_int(row, "threads", 1);
        if (json_array_size(rows) <= MOST_ROWS || (threads & (threads - 1)) == 0 ||
            text_equal(member_text(row, "status"), STATUS_BEST))
            add_row(page, row, has_occupancy);
    }
    FOR_EACH(sentence, insight->sentences)
        page_paragraph(page, "  ", "%s", sentence);
}

static void add_device(Page *page, const Report *report, const Device *device)
{
    bool started = false;
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!indices_contain(&insight->devices, device->index))
            continue;
        if (text_equal(insight->topic, TUNE_TOPIC_KERNEL)) {
            if (!started) {
                page_gap(page);
                page_paragraph(page, "", "Time by threads per block, from a cold cache, on %s:",
                               device->name ? device->name : "this GPU");
                add_chart(page, report, device->index);
            }
            started = true;
            add_kernel(page, insight);
        } else if (text_equal(insight->topic, TUNE_TOPIC_CONTEST) && insight->sentences.count) {
            page_gap(page);
            FOR_EACH(sentence, insight->sentences)
                page_paragraph(page, "", "%s", sentence);
        }
    }
}

void text_tune(Page *page, const Report *report)
{
    FOR_EACH(device, report->devices)
        add_device(page, report, device);
}
