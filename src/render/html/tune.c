/* A user's kernels: their curves, and every size of each. */
#include "model/sections/tune.h"
#include "render/html/plot.h"
#include "render/html/sections.h"
#include "render/html/table.h"

#include <stdlib.h>

/* A longer table is folded away; the chart has its gist. */
#define ROWS_IN_VIEW 12

typedef LIST(Point) Points;

static bool is_kernel_of(const Insight *insight, int device)
{
    return text_equal(insight->topic, TUNE_TOPIC_KERNEL) &&
           indices_contain(&insight->devices, device);
}

/* `plot` comes with its caption and unit; `key` is what it shows of each size. */
static void add_chart(Text *html, const Report *report, int device, Plot plot, const char *key,
                      double scale)
{
    Points points[PLOT_MAX_LINES] = {0};
    Points *differing = &points[PLOT_MAX_LINES - 1], *next = points;
    AUTO_STRINGS Strings labels = {0};
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!is_kernel_of(insight, device) || next == differing)
            continue;
        const json_t *sizes = json_object_get(insight->details, "sizes");
        for (size_t i = 0; i < json_array_size(sizes); i++) {
            const Facts *size = json_array_get(sizes, i);
            Points *list =
                text_equal(member_text(size, "status"), STATUS_DIFFERS) ? differing : next;
            if (member_known(size, key))
                LIST_ADD(*list,
                         (Point){member_number(size, "threads"), member_number(size, key) * scale});
        }
        const char *kernel = member_text(insight->details, "kernel");
        plot_add_line(&plot, (Line){kernel, next->items, next->count, LINE_JOINED});
        LIST_ADD(labels, text_format("%s: best", kernel));
        if (next++->count > 0)
            plot_add_mark(&plot, member_number(insight->details, "best_threads"),
                          labels.items[labels.count - 1]);
        if (text_equal(key, "bandwidth") && member_known(insight->details, "limit"))
            plot.level = (Mark){member_number(insight->details, "limit"), "memory limit"};
    }
    plot_add_line(&plot, (Line){"output differs", differing->items, differing->count, LINE_POINTS});
    plot.x_name = "threads per block";
    plot.x_unit = "threads";
    html_plot(html, &plot);
    for (size_t i = 0; i < PLOT_MAX_LINES; i++)
        free(points[i].items);
}

static void add_kernel(Text *html, const Insight *insight)
{
    static const Column columns[] = {
        {"threads", "Threads", CELL_WHOLE},
        {"seconds", "Time", CELL_SECONDS},
        {"bandwidth", "GB/s", CELL_FIGURE},
        {"occupancy", "Occupancy", CELL_SHARE},
        {"occupancy_limit", "Limited by", CELL_TEXT},
        {"status", "Remark", CELL_TEXT},
        {0},
    };
    json_auto_t *rows = json_deep_copy(json_object_get(insight->details, "sizes"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        member_set_flag(row, "stressed", text_equal(member_text(row, "status"), STATUS_BEST));
        if (text_equal(member_text(row, "status"), STATUS_DIFFERS))
            member_set_text(row, "status", "output differs");
        if (text_equal(member_text(row, "status"), STATUS_NO_OUTPUT))
            member_set_text(row, "status", "writes nothing");
        if (text_equal(member_text(row, "status"), OUTCOME_TIMED))
            json_object_del(row, "status");
        if (member_number(row, "occupancy") >= 1)
            json_object_del(row, "occupancy_limit");
    }
    html_add(html, "<div class=stack><h4><code>%s</code></h4>\n",
             member_text(insight->details, "kernel"));
    html_paragraphs(html, &insight->sentences);
    html_add(html, "<details%s><summary>Every size</summary>\n",
             json_array_size(rows) <= ROWS_IN_VIEW ? " open" : "");
    html_table(html, columns, rows);
    html_add(html, "</details></div>\n");
}

static void add_device(Text *html, const Report *report, int device)
{
    Text grid = {0};
    html_insights(html, report, TUNE_TOPIC_CONTEST, device);
    add_chart(&grid, report, device,
              (Plot){.caption = "Time of one launch, from a cold cache", .y_unit = "us"}, "seconds",
              1e6);
    add_chart(&grid, report, device, (Plot){.caption = "Effective bandwidth", .y_unit = "GB/s"},
              "bandwidth", 1);
    html_wrap(html, "<div class=charts>", &grid, "</div>");
    FOR_EACH(insight, report->diagnosis.insights)
        if (is_kernel_of(insight, device))
            add_kernel(&grid, insight);
    html_wrap(html, "<div class=charts>", &grid, "</div>");
}

void html_tune(Text *html, const Report *report)
{
    static const char *const terms[][2] = {{"file", "File"},
                                           {"blocks", "Blocks"},
                                           {"total_threads", "Threads in all"},
                                           {"arguments", "Arguments"}};
    const Facts *section = json_object_get(report->sections, TUNE_SECTION);
    if (!section)
        return;
    Text part = {0};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        AUTO_FREE char *value = value_in_words(json_object_get(section, terms[i][0]));
        if (member_known(section, terms[i][0]))
            html_add(&part, "<dt>%s</dt><dd><code>%s</code></dd>\n", terms[i][1], value);
    }
    html_wrap(html, "<dl>", &part, "</dl>");
    FOR_EACH(device, report->devices) {
        AUTO_FREE char *title = device_title(device);
        add_device(&part, report, device->index);
        html_part(html, title, &part);
    }
}
