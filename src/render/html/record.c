/* What the report holds beyond the conclusions: sources, incidents, facts and every figure. */
#include "model/json.h"
#include "model/sections/sources.h"
#include "render/html/sections.h"
#include "render/html/table.h"

#include <string.h>

static void add_facts(Text *html, const Facts *facts)
{
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)facts, name, value) {
        if (text_equal(name, FACT_ORIGINS))
            continue;
        AUTO_FREE char *term = text_copy(name);
        AUTO_FREE char *words = value_in_words(value);
        for (char *next = term; (next = strchr(next, '_'));)
            *next = ' ';
        html_add(html, "<dt>%s</dt><dd>%s</dd>\n", term, words);
    }
}

static void add_fold(Text *html, const char *title, Text *body, bool is_list)
{
    if (body->length > 0)
        html_add(html, "<details class=raw><summary>%s</summary>\n", title);
    html_wrap(html, is_list ? "<dl>" : "", body, is_list ? "</dl></details>" : "</details>");
}

static void add_incidents(Text *html, const Report *report)
{
    static const Column columns[] = {
        {"device", "GPU", CELL_WHOLE},   {"step", "Step", CELL_TEXT},
        {"kind", "Kind", CELL_TEXT},     {"message", "What happened", CELL_NAME},
        {"advice", "Advice", CELL_NAME}, {0},
    };
    json_auto_t *rows = json_array();
    FOR_EACH(incident, report->incidents) {
        json_t *row = json_object();
        member_set_number(row, "device",
                          incident->device == NO_DEVICE ? NAN : (double)incident->device);
        member_set_text(row, "step", incident->step);
        member_set_text(row, "kind", incident_kind_names[incident->kind]);
        member_set_text(row, "message", incident->message);
        member_set_text(row, "advice", incident->advice);
        json_array_append_new(rows, row);
    }
    html_table(html, columns, rows);
}

static void add_measurements(Text *html, const Report *report)
{
    static const Column columns[] = {
        {"id", "Measurement", CELL_TEXT},     {"gpus", "Of", CELL_TEXT},
        {"variant", "Variant", CELL_TEXT},    {"value", "Value", CELL_FIGURE},
        {"unit", "Unit", CELL_TEXT},          {"limit", "Limit", CELL_FIGURE},
        {"spread", "Spread, %", CELL_FIGURE}, {0},
    };
    json_auto_t *rows = json_array();
    FOR_EACH(figure, report->measurements) {
        if (!known(figure->value))
            continue;
        AUTO_FREE char *gpus = indices_describe(&figure->devices);
        AUTO_FREE char *variant = params_in_words(figure->params, NULL);
        json_t *row = json_object();
        member_set_text(row, "id", figure->id);
        member_set_text(row, "gpus", gpus);
        member_set_text(row, "variant", *variant ? variant : NULL);
        member_set_number(row, "value", figure->value);
        member_set_text(row, "unit", figure->unit);
        member_set_number(row, "limit", figure->limit);
        member_set_number(row, "spread", 100 * figure->spread);
        json_array_append_new(rows, row);
    }
    html_table(html, columns, rows);
}

static void add_devices(Text *html, const Report *report)
{
    static const Column columns[] = {
        {"index", "GPU", CELL_WHOLE},    {"name", "Name", CELL_NAME},
        {"bus_id", "Bus id", CELL_TEXT}, {"backend", "Back end", CELL_TEXT},
        {"uuid", "UUID", CELL_NAME},     {0},
    };
    json_auto_t *rows = json_array();
    FOR_EACH(device, report->devices) {
        json_t *row = json_pack("{si}", "index", device->index);
        member_set_text(row, "name", device->name);
        member_set_text(row, "bus_id", device->bus_id);
        member_set_text(row, "backend", device->backend);
        member_set_text(row, "uuid", device->uuid);
        json_array_append_new(rows, row);
    }
    html_table(html, columns, rows);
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
    add_incidents(&body, report);
    add_fold(html, "What could not be done", &body, false);
    add_measurements(&body, report);
    add_fold(html, "Every figure", &body, false);
    add_facts(&body, report->host);
    add_fold(html, "Facts about the host", &body, true);
    FOR_EACH(device, report->devices) {
        AUTO_FREE char *title = text_format("Facts about GPU %d", device->index);
        add_facts(&body, device->facts);
        add_fold(html, title, &body, true);
    }
}
