/* What the report holds beyond the conclusions: sources, incidents, facts and every figure. */
#include "model/json.h"
#include "model/sections/sources.h"
#include "render/html/draw.h"
#include "render/html/sections.h"

#include <string.h>

static void add_facts(Text *html, const char *title, const Facts *facts)
{
    Text terms = {0}, list = {0};
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)facts, name, value) {
        if (text_equal(name, FACT_ORIGINS))
            continue;
        AUTO_FREE char *term = text_copy(name);
        AUTO_FREE char *words = value_in_words(value);
        for (char *next = term; (next = strchr(next, '_'));)
            *next = ' ';
        html_add(&terms, "<dt>%s</dt><dd>%s</dd>\n", term, words);
    }
    html_wrap(&list, "<dl>", &terms, "</dl>");
    html_fold(html, title, &list);
}

static void add_incidents(Text *html, const Report *report)
{
    static const TableColumn columns[] = {
        {"GPU", CELL_WHOLE, .optional = true},
        {"step", .kind = CELL_TEXT},
        {"kind", .kind = CELL_TEXT},
        {"what happened", .kind = CELL_NAME},
        {"advice", CELL_NAME, .optional = true},
        {0},
    };
    AUTO_TABLE Table table = table_new(columns);
    FOR_EACH(incident, report->incidents) {
        table_add_row(&table);
        table_put_number(&table, incident->device == NO_DEVICE ? NAN : (double)incident->device);
        table_put_text(&table, incident->step);
        table_put_text(&table, incident_kind_names[incident->kind]);
        table_put_text(&table, incident->message);
        table_put_text(&table, incident->advice);
    }
    html_folded_table(html, "What could not be done", &table);
}

static void add_measurements(Text *html, const Report *report)
{
    static const TableColumn columns[] = {
        {"measurement", .kind = CELL_TEXT},
        {"of", .kind = CELL_TEXT},
        {"variant", CELL_TEXT, .optional = true},
        {"value", .kind = CELL_FIGURE},
        {"unit", .kind = CELL_TEXT},
        {"limit", CELL_FIGURE, .optional = true},
        {"spread, %", CELL_FIGURE, .optional = true},
        {0},
    };
    AUTO_TABLE Table table = table_new(columns);
    FOR_EACH(figure, report->measurements) {
        if (!known(figure->value))
            continue;
        AUTO_FREE char *gpus = indices_describe(&figure->devices);
        AUTO_FREE char *variant = params_in_words(figure->params, NULL);
        table_add_row(&table);
        table_put_text(&table, figure->id);
        table_put_text(&table, gpus);
        table_put_text(&table, *variant ? variant : NULL);
        table_put_number(&table, figure->value);
        table_put_text(&table, figure->unit);
        table_put_number(&table, figure->limit);
        table_put_number(&table, 100 * figure->spread);
    }
    html_folded_table(html, "Every figure", &table);
}

static void add_devices(Text *html, const Report *report)
{
    static const TableColumn columns[] = {
        {"GPU", .kind = CELL_WHOLE},
        {"name", CELL_NAME, .optional = true},
        {"bus id", CELL_TEXT, .optional = true},
        {"back end", CELL_TEXT, .optional = true},
        {"UUID", CELL_NAME, .optional = true},
        {0},
    };
    AUTO_TABLE Table table = table_new(columns);
    FOR_EACH(device, report->devices) {
        table_add_row(&table);
        table_put_number(&table, device->index);
        table_put_text(&table, device->name);
        table_put_text(&table, device->bus_id);
        table_put_text(&table, device->backend);
        table_put_text(&table, device->uuid);
    }
    html_table(html, &table);
}

void html_sources(Text *html, const Report *report)
{
    Text list = {0};
    FOR_EACH(insight, report->diagnosis.insights) {
        if (!text_equal(insight->topic, SECTION_SOURCES))
            continue;
        AUTO_FREE char *gpus = indices_describe(&insight->devices);
        html_add(&list, "<dt><code>%s</code></dt><dd>", member_text(insight->details, "format"));
        html_paragraphs(&list, &insight->sentences);
        html_add(&list, "<p class=aside>%s%s%s</p></dd>\n", member_text(insight->details, "file"),
                 *gpus ? " · " : "", gpus);
    }
    html_wrap(html, "<dl>", &list, "</dl>");
}

void html_record(Text *html, const Report *report)
{
    Text body = {0};
    html_term(&body, "Driver", fact_text(report->host, HOST_DRIVER_VERSION));
    html_term(&body, "CUDA", fact_text(report->host, HOST_CUDA_VERSION));
    html_wrap(html, "<dl>", &body, "</dl>");
    add_devices(html, report);
    add_incidents(html, report);
    add_measurements(html, report);
    add_facts(html, "Facts about the host", report->host);
    FOR_EACH(device, report->devices) {
        AUTO_FREE char *title = text_format("Facts about GPU %d", device->index);
        add_facts(html, title, device->facts);
    }
}
