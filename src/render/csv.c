#include "render/csv.h"

#include "diagnose/fleet/fleet.h"

#include <string.h>

/* A spreadsheet takes a cell that starts with one of these for a formula. */
static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

/* Where the list separator is a semicolon, a spreadsheet starts a new cell after one. */
static void add_text(Text *row, const char *text)
{
    text_add_bytes(row, "\"", 1);
    for (const char *next = text; next && *next; next++) {
        if ((next == text || next[-1] == ';') && starts_formula(next + strspn(next, "\" ")))
            text_add_bytes(row, "'", 1);
        text_add_bytes(row, *next == '"' ? "\"\"" : next, *next == '"' ? 2 : 1);
    }
    text_add_bytes(row, "\",", 2);
}

static void add_names(Text *row, const Strings *names)
{
    AUTO_FREE char *list = strings_join(names, " ");
    add_text(row, list);
}

static void end_row(Text *row)
{
    row->length--;
    text_add_bytes(row, "\r\n", 2);
}

static void add_header(Text *table)
{
    text_add(table, "host,file,time,verdict,gpu,name,uuid,bus_id,link,driver,vbios,kernel,"
                    "findings,slow_in,");
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        text_add(table, "%s (%s),", figure_catalog[fleet_figures[figure].id].id,
                 fleet_figures[figure].unit);
    end_row(table);
}

static void add_findings(Text *row, const Fleet *fleet, const Server *server, const FleetGpu *gpu)
{
    AUTO_STRINGS Strings causes = {0};
    const json_t *findings = json_object_get(server->json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const json_t *type = fleet_finding_type(fleet, finding);
        if (type && !member_is_true(type, "ignored") &&
            (!gpu || fleet_finding_covers(finding, gpu->index)))
            strings_add_once(&causes, member_text(type, "cause"));
    }
    add_names(row, &causes);
}

/* `gpu` may be NULL. */
static void add_row(Text *table, const Fleet *fleet, const Server *server, const FleetGpu *gpu)
{
    const FleetGpu *card = gpu ? gpu : &(FleetGpu){0};
    add_text(table, server->label);
    add_text(table, member_text(server->json, "file"));
    add_text(table, member_text(server->json, "time"));
    add_text(table, member_text(server->json, "verdict"));
    text_add(table, gpu ? "%d," : ",", card->index);
    add_text(table, card->name);
    add_text(table, card->uuid);
    add_text(table, card->bus_id);
    add_text(table, card->link);
    add_text(table, fact_text(server->json, HOST_DRIVER_VERSION));
    add_text(table, card->traits[TRAIT_VBIOS]);
    add_text(table, fact_text(server->json, HOST_KERNEL));
    add_findings(table, fleet, server, gpu);

    AUTO_STRINGS Strings slow = {0};
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        if (gpu_is_slow_in(card, figure))
            strings_add(&slow, figure_catalog[fleet_figures[figure].id].id);
    add_names(table, &slow);
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        text_add(table, card->values[figure] > 0 ? "%.6g," : ",", card->values[figure]);
    end_row(table);
}

char *render_csv(const Report *report)
{
    AUTO_FLEET Fleet fleet = fleet_read(report);
    Text table = {0};
    add_header(&table);
    for (const Server *server = fleet.servers; server < fleet.servers + fleet.server_count;
         server++) {
        for (size_t i = 0; i < server->gpu_count; i++)
            add_row(&table, &fleet, server, &server->gpus[i]);
        if (server->gpu_count == 0)
            add_row(&table, &fleet, server, NULL);
    }
    return text_take(&table);
}
