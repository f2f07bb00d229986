#include "render/csv.h"

#include "model/sections/fleet.h"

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
    FOR_EACH_COMPARED_FIGURE(figure)
        text_add(table, "%s (%s),", figure_catalog[figure].id, figure_catalog[figure].unit);
    end_row(table);
}

static void add_findings(Text *row, const FleetServer *server, const FleetGpu *gpu)
{
    AUTO_STRINGS Strings causes = {0};
    FOR_EACH(finding, server->findings)
        if (!finding.type->ignored && (!gpu || server_finding_covers(&finding, gpu->index)))
            strings_add_once(&causes, finding.type->id);
    add_names(row, &causes);
}

/* `gpu` may be NULL. */
static void add_row(Text *table, const FleetServer *server, const FleetGpu *gpu,
                    const Strings *slow_in)
{
    const FleetGpu *card = gpu ? gpu : &(FleetGpu){.kind = &(GpuKind){0}};
    add_text(table, server->label);
    add_text(table, server->file);
    add_text(table, server->time);
    add_text(table, server->verdict);
    text_add(table, gpu ? "%d," : ",", card->index);
    add_text(table, card->kind->name);
    add_text(table, card->uuid);
    add_text(table, card->bus_id);
    add_text(table, card->kind->link);
    add_text(table, server->driver);
    add_text(table, card->kind->vbios);
    add_text(table, server->kernel);
    add_findings(table, server, gpu);
    add_names(table, slow_in);
    FOR_EACH_COMPARED_FIGURE(figure) {
        double value = fleet_value(&card->values, figure);
        text_add(table, known(value) ? "%.6g," : ",", value);
    }
    end_row(table);
}

/* The slow figures are in the order of the GPUs, so `next` only ever moves on. */
static Strings take_slow_figures(const Diagnosis *diagnosis, size_t gpu, size_t *next)
{
    Strings ids = {0};
    const SlowFigure *slow = diagnosis->slow_figures.items;
    for (; *next < diagnosis->slow_figures.count && slow[*next].gpu == gpu; ++*next)
        strings_add(&ids, figure_catalog[slow[*next].figure].id);
    return ids;
}

char *render_csv(const Report *report)
{
    AUTO_FLEET Fleet fleet = fleet_read(report);
    Text table = {0};
    add_header(&table);
    size_t gpu = 0, next_slow = 0;
    for (size_t each = 0; each < fleet.server_count; each++) {
        const FleetServer *server = &fleet.servers[each];
        for (size_t i = 0; i < server->gpu_count; i++) {
            AUTO_STRINGS Strings slow_in = take_slow_figures(&report->diagnosis, gpu++, &next_slow);
            add_row(&table, server, &server->gpus[i], &slow_in);
        }
        if (server->gpu_count == 0)
            add_row(&table, server, NULL, &(Strings){0});
    }
    return text_take(&table);
}
