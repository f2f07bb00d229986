/* Comparisons: of many machines, of different cards, and of before and after. */
#include "model/sections/comparison.h"
#include "render/html/plot.h"
#include "render/html/sections.h"
#include "render/html/table.h"

#include <stdlib.h>

#define OUTLIERS_MARKED 3
#define MOST_MODELS 64
#define MOST_RANKS 64

static char *name_of_outlier(const Facts *outlier)
{
    const char *host = member_text(outlier, "host");
    return member_known(outlier, "device")
               ? text_format("%s GPU %d", host ? host : "", member_int(outlier, "device", 0))
               : text_copy(host ? host : "?");
}

static void add_distribution(Text *html, const Facts *figure)
{
    const json_t *outliers = json_object_get(figure, "outliers");
    int slow = member_int(figure, "slow_count", 0), listed = (int)json_array_size(outliers);
    Plot plot = {
        .caption = member_text(figure, "title"),
        .x_unit = member_text(figure, "unit"),
        .y_unit = text_starts_with(member_text(figure, "figure"), "network.") ? "pairs" : "GPUs",
        .histogram = {json_object_get(figure, "histogram"), member_number(figure, "lowest"),
                      member_number(figure, "highest")},
    };
    plot_add_mark(&plot, member_number(figure, "threshold"),
                  member_is_true(figure, "lower_is_better") ? "slow above" : "slow below");
    AUTO_STRINGS Strings names = {0};
    AUTO_TEXT Text note = {0};
    text_add(&note, "Median %s. Slow: %d of %d", text_figure(member_number(figure, "median")).text,
             slow, member_int(figure, "count", 0));
    for (int i = 0; i < listed; i++) {
        const Facts *outlier = json_array_get(outliers, i);
        LIST_ADD(names, name_of_outlier(outlier));
        if (i < OUTLIERS_MARKED)
            plot_add_mark(&plot, member_number(outlier, "value"), names.items[i]);
        text_add(&note, "%s%s (%s)", i ? ", " : ": ", names.items[i],
                 text_figure(member_number(outlier, "value")).text);
    }
    if (slow > listed && listed > 0)
        text_add(&note, " and %d more", slow - listed);
    text_add(&note, ".");
    plot.note = note.data;
    html_plot(html, &plot);
}

static void add_group(Text *html, const Diagnosis *diagnosis, const char *group)
{
    static const Column columns[] = {
        {"title", "Figure", CELL_TEXT},
        {"unit", "Unit", CELL_TEXT},
        {"lowest", "Lowest", CELL_FIGURE},
        {"median", "Median", CELL_FIGURE},
        {"highest", "Highest", CELL_FIGURE},
        {"limit", "Limit", CELL_FIGURE},
        {"slow_count", "Slow", CELL_WHOLE},
        {"count", "Of", CELL_WHOLE},
        {0},
    };
    json_auto_t *rows = json_array();
    Text slow_charts = {0}, charts = {0}, body = {0};
    FOR_EACH(insight, diagnosis->insights) {
        if (!text_equal(insight->topic, INSIGHT_DISTRIBUTION) ||
            !text_equal(member_text(insight->details, "group"), group))
            continue;
        bool slow = member_int(insight->details, "slow_count", 0) > 0;
        json_t *row = json_copy(insight->details);
        member_set_flag(row, "stressed", slow);
        json_array_append_new(rows, row);
        if (slow || member_is_true(row, "headline"))
            add_distribution(slow ? &slow_charts : &charts, row);
    }
    html_table(&body, columns, rows);
    html_wrap(&slow_charts, "", &charts, "");
    html_wrap(&body, "<div class=charts>", &slow_charts, "</div>");
    html_part(html, group, &body);
}

static void add_model_row(Text *html, const Facts *row, size_t models)
{
    double highest = NAN;
    for (size_t i = 0; i < models; i++)
        highest = fmax(highest, member_number_at(row, "values", i));
    html_add(html, "<tr><th scope=row>%s <small>%s</small></th>", member_text(row, "title"),
             member_text(row, "unit"));
    for (size_t i = 0; i < models; i++) {
        double value = member_number_at(row, "values", i),
               ratio = member_number_at(row, "ratios", i);
        html_add(html, "<td><b>%s</b> <small>", known(value) ? text_figure(value).text : "–");
        if (i > 0 && known(ratio))
            html_add(html, "%.2f×", ratio);
        if (i > 0 && known(ratio) && known(member_number_at(row, "predicted", i)))
            html_add(html, " (%.2f×)", member_number_at(row, "predicted", i));
        html_add(html, "</small>");
        html_bar(html, value / highest);
        html_add(html, "</td>");
    }
    html_add(html, "</tr>\n");
}

static void add_models(Text *html, const Facts *details)
{
    const json_t *names = json_object_get(details, "models"),
                 *rows = json_object_get(details, "rows");
    size_t models = json_array_size(names) < MOST_MODELS ? json_array_size(names) : MOST_MODELS;
    html_add(html, "<h3>Card against card</h3>\n<div class=scroll><table class=figures><thead><tr>"
                   "<th>Figure</th>");
    for (size_t i = 0; i < models; i++)
        html_add(html, "<th scope=col>%s</th>", json_string_value(json_array_get(names, i)));
    html_add(html, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_model_row(html, json_array_get(rows, i), models);
    html_add(html,
             "</tbody></table></div>\n<p class=aside>Ratios are to the first card; in brackets, "
             "what the hardware predicts.%s</p>\n",
             member_is_false(details, "measured_alike")
                 ? " Different tools took these figures, which may account for a part."
                 : "");
}

static void add_network_map(Text *html, const Facts *network)
{
    const json_t *ranks = json_object_get(network, "ranks"),
                 *pairs = json_object_get(network, "pairs");
    size_t count = json_array_size(ranks);
    if (count < 2 || count > MOST_RANKS)
        return;
    AUTO_FREE double *values = alloc_zeroed(count * count, sizeof *values);
    for (size_t i = 0; i < count * count; i++)
        values[i] = NAN;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const Facts *pair = json_array_get(pairs, i);
        double a = member_number_at(pair, "ranks", 0), b = member_number_at(pair, "ranks", 1);
        if (a >= 0 && a < count && b >= 0 && b < count && !member_is_true(pair, "on_gpu"))
            values[(size_t)a * count + (size_t)b] = values[(size_t)b * count + (size_t)a] =
                member_number(pair, "bandwidth");
    }
    HeatMap map = {"Between the pairs that were tested, GB/s", "Rank", {0}, values, NULL};
    for (size_t i = 0; i < count; i++) {
        const char *host = member_text(json_array_get(ranks, i), "host_name");
        LIST_ADD(map.labels, text_format("%zu%s%s", i, host ? ": " : "", host ? host : ""));
    }
    html_heat_map(html, &map);
    strings_clear(&map.labels);
}

static void add_machines(Text *html, const Facts *fleet)
{
    static const Column machines[] = {
        {"host_name", "Server", CELL_NAME},
        {"verdict", "On its own", CELL_TEXT},
        {"driver_version", "Driver", CELL_TEXT},
        {"kernel", "Kernel", CELL_TEXT},
        {"time", "Measured", CELL_TEXT},
        {"file", "File", CELL_NAME},
        {0},
    };
    static const Column skipped[] = {{"host_name", "Server", CELL_NAME},
                                     {"file", "File", CELL_NAME},
                                     {"message", "Why", CELL_TEXT},
                                     {0}};
    Text table = {0};
    html_table(&table, machines, json_object_get(fleet, "machines"));
    html_wrap(html, "<details class=raw><summary>Every server</summary>", &table, "</details>");
    html_table(&table, skipped, json_object_get(fleet, "skipped"));
    html_part(html, "Left out", &table);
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
        if (text_equal(insight->topic, INSIGHT_CARDS)) {
            add_models(html, insight->details);
            html_paragraphs(html, &insight->sentences);
        }
    Text network = {0};
    html_insights(&network, report, INSIGHT_NETWORK, NO_DEVICE);
    add_network_map(&network, json_object_get(report->sections, SECTION_NETWORK));
    html_part(html, "The network", &network);
    add_machines(html, json_object_get(report->sections, SECTION_FLEET));
}

void html_changes(Text *html, const Report *report)
{
    static const Column columns[] = {
        {"device", "GPU", CELL_WHOLE},     {"title", "Figure", CELL_TEXT},
        {"unit", "Unit", CELL_TEXT},       {"before", "Before", CELL_FIGURE},
        {"after", "Now", CELL_FIGURE},     {"change", "Change", CELL_CHANGE},
        {"outcome", "Outcome", CELL_TEXT}, {0},
    };
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!text_equal(insight->topic, INSIGHT_BASELINE))
            continue;
        html_paragraphs(html, &insight->sentences);
        json_auto_t *rows = json_deep_copy(json_object_get(insight->details, "rows"));
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            member_set_flag(row, "stressed", !text_equal(member_text(row, "outcome"), "same"));
        }
        html_table(html, columns, rows);
    }
}
