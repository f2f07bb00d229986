#include "render/view/tune.h"

#include "model/sections/tune.h"

#include <stdlib.h>

Table tune_sizes(const Insight *kernel, bool thinned)
{
    static const TableColumn columns[] = {
        {"threads", CELL_WHOLE, .width = 7},
        {"time", CELL_SECONDS, .width = 10},
        {"GB/s", CELL_FIGURE, .width = 9},
        {"occupancy", CELL_SHARE, 10, .optional = true},
        {"limited by", CELL_TEXT, 13, .optional = true},
        {"", CELL_TEXT, .optional = true},
        {0},
    };
    Table table = table_new(columns);
    const json_t *sizes = json_object_get(kernel->details, "sizes");
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        const char *status = member_text(size, "status"),
                   *limit = member_text(size, "occupancy_limit");
        int threads = member_int(size, "threads", 1);
        double occupancy = member_number(size, "occupancy");
        bool best = text_equal(status, STATUS_BEST);
        if (thinned && json_array_size(sizes) > TUNE_SIZES_IN_VIEW && (threads & (threads - 1)) &&
            !best)
            continue;
        table_add_row(&table)->stressed = best;
        table_put_number(&table, threads);
        table_put_number(&table, member_number(size, "seconds"));
        table_put_number(&table, member_number(size, "bandwidth"));
        table_put_number(&table, occupancy);
        table_put_text(&table, !known(occupancy) ? NULL : limit && occupancy < 1 ? limit : "");
        if (!text_equal(status, OUTCOME_TIMED))
            table_put_text(&table, text_equal(status, STATUS_DIFFERS) ? "output differs" : status);
    }
    return table;
}

/* `key` is what the chart shows of each size, and `level_key` its limit or NULL. */
static Chart chart_of(const DeviceView *device, Chart chart, const char *key, double scale,
                      const char *level_key)
{
    LIST(Point) differing = {0};
    FOR_EACH(insight, device->insights) {
        if (!text_equal(insight->topic, TUNE_TOPIC_KERNEL))
            continue;
        __typeof__(differing) agreeing = {0};
        const json_t *sizes = json_object_get(insight->details, "sizes");
        for (size_t i = 0; i < json_array_size(sizes); i++) {
            const json_t *size = json_array_get(sizes, i);
            bool differs = text_equal(member_text(size, "status"), STATUS_DIFFERS);
            if (member_known(size, key))
                LIST_ADD(*(differs ? &differing : &agreeing),
                         (Point){member_number(size, "threads"), member_number(size, key) * scale});
        }
        const char *kernel = member_text(insight->details, "kernel");
        chart_add_series(&chart, kernel, SERIES_JOINED, agreeing.items, agreeing.count);
        if (agreeing.count > 0)
            chart_add_mark(&chart, member_number(insight->details, "best_threads"),
                           chart_text(&chart, "%s: best", kernel));
        if (level_key && member_known(insight->details, level_key))
            chart.level = (ChartMark){member_number(insight->details, level_key), "memory limit"};
        free(agreeing.items);
    }
    chart_add_series(&chart, "output differs", SERIES_POINTS, differing.items, differing.count);
    free(differing.items);
    chart.x_name = "threads per block";
    chart.x_unit = "threads";
    return chart;
}

Charts tune_charts(const DeviceView *device)
{
    Charts charts = {0};
    LIST_ADD(charts,
             chart_of(device, (Chart){"Time of one launch, from a cold cache", .y_unit = "us"},
                      "seconds", 1e6, NULL));
    LIST_ADD(charts, chart_of(device, (Chart){"Effective bandwidth", .y_unit = "GB/s"}, "bandwidth",
                              1, "limit"));
    return charts;
}
