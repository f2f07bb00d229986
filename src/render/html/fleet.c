/* Comparisons: of many machines, of different cards, and of before and after. */
#include "render/view/fleet.h"

#include "model/sections/comparison.h"
#include "render/html/draw.h"
#include "render/html/sections.h"

#include <stdlib.h>

#define MOST_RANKS_IN_MAP 64

static void add_group(Text *html, const Diagnosis *diagnosis, const char *group)
{
    DetailRows rows = {0};
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(insight->topic, INSIGHT_DISTRIBUTION) &&
            text_equal(member_text(insight->details, "group"), group))
            LIST_ADD(rows, insight->details);
    AUTO_TABLE Table table = fleet_distributions("figure", &rows);
    AUTO_CHARTS Charts charts = {0};
    FOR_EACH(row, rows)
        if (distribution_has_slow(row))
            LIST_ADD(charts, fleet_histogram(row));
    FOR_EACH(row, rows)
        if (!distribution_has_slow(row) && member_is_true(row, "headline"))
            LIST_ADD(charts, fleet_histogram(row));
    free(rows.items);
    html_add(html, "<h3>%s</h3>\n", group);
    html_table(html, &table);
    html_charts(html, &charts);
}

static void add_models(Text *html, const Insight *insight)
{
    AUTO_STRINGS Strings notes = {0};
    AUTO_TABLE Table table = fleet_models(insight->details, false, &notes);
    AUTO_FREE char *aside = strings_join(&notes, " ");
    html_add(html, "<h3>Card against card</h3>\n");
    html_table(html, &table);
    html_add(html, "<p class=aside>%s</p>\n", aside);
    html_paragraphs(html, &insight->sentences);
}

static void add_network_map(Text *html, const Report *report)
{
    AUTO_NETWORK_TESTS NetworkTests tests =
        network_tests_read(json_object_get(report->sections, SECTION_NETWORK));
    size_t count = tests.ranks.count;
    if (count < 2 || count > MOST_RANKS_IN_MAP)
        return;
    AUTO_FREE double *values = alloc_zeroed(count * count, sizeof *values);
    for (size_t i = 0; i < count * count; i++)
        values[i] = NAN;
    FOR_EACH(pair, tests.pairs)
        if (!pair.on_gpu)
            values[(size_t)pair.a * count + (size_t)pair.b] =
                values[(size_t)pair.b * count + (size_t)pair.a] = pair.bandwidth;
    HeatMap map = {"Between the pairs that were tested, GB/s", "Rank", {0}, values, NULL};
    FOR_EACH(rank, tests.ranks)
        LIST_ADD(map.labels, text_format("%zu%s%s", rank_position, rank.host_name ? ": " : "",
                                         rank.host_name ? rank.host_name : ""));
    html_heat_map(html, &map);
    strings_clear(&map.labels);
}

static void add_servers(Text *html, const Fleet *fleet)
{
    static const TableColumn columns[] = {
        {"server", .kind = CELL_NAME},
        {"on its own", .kind = CELL_TEXT},
        {"driver", CELL_TEXT, .optional = true},
        {"kernel", CELL_TEXT, .optional = true},
        {"measured", CELL_TEXT, .optional = true},
        {"file", CELL_NAME, .optional = true},
        {0},
    };
    AUTO_TABLE Table table = table_new(columns);
    for (size_t each = 0; each < fleet->server_count; each++) {
        const FleetServer *server = &fleet->servers[each];
        table_add_row(&table);
        table_put_text(&table, server->host_name);
        table_put_text(&table, server->verdict);
        table_put_text(&table, server->driver);
        table_put_text(&table, server->kernel);
        table_put_text(&table, server->time);
        table_put_text(&table, server->file);
    }
    html_folded_table(html, "Every server", &table);
}

static void add_skipped(Text *html, const Fleet *fleet)
{
    static const TableColumn columns[] = {
        {"server", CELL_NAME, .optional = true},
        {"file", CELL_NAME, .optional = true},
        {"why", .kind = CELL_TEXT},
        {0},
    };
    AUTO_TABLE Table table = table_new(columns);
    FOR_EACH(server, fleet->skipped) {
        table_add_row(&table);
        table_put_text(&table, server.host_name);
        table_put_text(&table, server.file);
        table_put_text(&table, server.message);
    }
    Text body = {0};
    html_table(&body, &table);
    html_part(html, "Left out", &body);
}

void html_fleet(Text *html, const Report *report)
{
    html_insights(html, report, INSIGHT_FLEET, NO_DEVICE);
    AUTO_STRINGS Strings groups = {0};
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, INSIGHT_DISTRIBUTION) &&
            member_text(insight->details, "group"))
            strings_add_once(&groups, member_text(insight->details, "group"));
    FOR_EACH(group, groups)
        add_group(html, &report->diagnosis, group);
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, INSIGHT_CARDS))
            add_models(html, insight);
    Text network = {0};
    html_insights(&network, report, INSIGHT_NETWORK, NO_DEVICE);
    add_network_map(&network, report);
    html_part(html, "The network", &network);
    AUTO_FLEET Fleet fleet = fleet_read(report);
    add_servers(html, &fleet);
    add_skipped(html, &fleet);
}

void html_changes(Text *html, const Report *report)
{
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!text_equal(insight->topic, INSIGHT_BASELINE))
            continue;
        const json_t *all = json_object_get(insight->details, "rows");
        DetailRows rows = {0};
        for (size_t i = 0; i < json_array_size(all); i++)
            LIST_ADD(rows, json_array_get(all, i));
        AUTO_TABLE Table table = fleet_changes(&rows);
        free(rows.items);
        html_paragraphs(html, &insight->sentences);
        html_table(html, &table);
    }
}
