#include "model/sections/fleet.h"

#include "model/numbering.h"
#include "model/sections/fleet_labels.h"

#include <stdlib.h>

FigureId next_compared_figure(FigureId after)
{
    for (FigureId figure = after + 1; figure < FIGURE_COUNT; figure++)
        if (figure_catalog[figure].in_fleet)
            return figure;
    return FIGURE_NONE;
}

double fleet_value(const FleetValues *values, FigureId figure)
{
    FOR_EACH(entry, *values)
        if (entry.figure == figure)
            return entry.value;
    return NAN;
}

/* Where a figure stands in the section's lists of numbers. */
typedef struct {
    FigureId figure;
    size_t position;
} FleetColumn;
typedef LIST(FleetColumn) FleetColumns;

static FleetColumns find_columns(const json_t *ids)
{
    FleetColumns columns = {0};
    FOR_EACH_COMPARED_FIGURE(figure)
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (text_equal(json_string_value(json_array_get(ids, i)), figure_catalog[figure].id)) {
            LIST_ADD(columns, (FleetColumn){figure, i});
            break;
        }
    return columns;
}

static FleetValues read_values(const json_t *list, const FleetColumns *columns)
{
    FleetValues values = {0};
    FOR_EACH(column, *columns) {
        double number = value_to_number(json_array_get(list, column.position));
        if (number > 1e-30 && number < 1e30)
            LIST_ADD(values, (FleetValue){column.figure, number});
    }
    return values;
}

static Strings read_texts(const json_t *list)
{
    Strings texts = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            strings_add(&texts, json_string_value(json_array_get(list, i)));
    return texts;
}

/* One more than the list has: an empty last one, for the GPUs that name no kind. */
static void read_kinds(Fleet *fleet, const json_t *list, const FleetColumns *columns)
{
    json_auto_t *models = json_object();
    for (size_t i = 0; i <= json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        const char *method = member_text(json, KIND_METHOD);
        GpuKind kind = {
            .name = member_text(json, KIND_NAME),
            .variant = member_text(json, KIND_VARIANT),
            .link = member_text(json, KIND_LINK),
            .vbios = member_text(json, KIND_VBIOS),
            .method = method ? method : "",
            .is_cpu = member_is_true(json, KIND_IS_CPU),
            .gentle = member_is_true(json, KIND_GENTLE),
            .limits = read_values(json_object_get(json, KIND_LIMITS), columns),
        };
        AUTO_FREE char *model =
            text_format("%s\n%s", kind.name ? kind.name : "", kind.variant ? kind.variant : "");
        kind.model = number_for(models, model);
        LIST_ADD(fleet->kinds, kind);
    }
    fleet->model_count = json_object_size(models);
}

static Severity severity_named(const char *name)
{
    if (text_equal(name, severity_name(SEVERITY_FAULT)))
        return SEVERITY_FAULT;
    return text_equal(name, severity_name(SEVERITY_NOTE)) ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static FindingType read_finding_type(const Fleet *fleet, const json_t *json)
{
    size_t example = (size_t)member_int(json, FINDING_TYPE_MACHINE, -1);
    const char *id = member_text(json, FINDING_TYPE_CAUSE);
    return (FindingType){
        .id = id,
        .cause = cause_named(id),
        .severity = severity_named(member_text(json, FINDING_TYPE_SEVERITY)),
        .ignored = member_is_true(json, FINDING_TYPE_IGNORED),
        .caused_by = read_texts(json_object_get(json, FINDING_TYPE_CAUSED_BY)),
        .example = example < fleet->server_count ? &fleet->servers[example] : NULL,
        .summary = member_text(json, FINDING_TYPE_SUMMARY),
        .fix = member_text(json, FINDING_TYPE_FIX),
        .evidence = read_texts(json_object_get(json, FINDING_TYPE_EVIDENCE)),
    };
}

static void read_finding(const Fleet *fleet, FleetServer *server, const json_t *json)
{
    size_t type = (size_t)member_int(json, SERVER_FINDING_TYPE, -1);
    if (type >= fleet->finding_types.count || !fleet->finding_types.items[type].id)
        return;
    ServerFinding finding = {.type = &fleet->finding_types.items[type]};
    const json_t *devices = json_object_get(json, SERVER_FINDING_DEVICES);
    finding.covers_all = json_array_size(devices) == 0;
    for (size_t i = 0; i < json_array_size(devices); i++) {
        double index = value_to_number(json_array_get(devices, i));
        if (index >= 0 && index < 1e9)
            LIST_ADD(finding.devices, (int)index);
    }
    LIST_ADD(server->findings, finding);
}

static FleetGpu read_gpu(const Fleet *fleet, const FleetServer *server, const json_t *json,
                         const FleetColumns *columns)
{
    size_t kind = (size_t)member_int(json, CARD_KIND, -1);
    int index = member_int(json, CARD_INDEX, 0);
    return (FleetGpu){
        .server = server,
        .kind = &fleet->kinds.items[kind < fleet->kinds.count ? kind : fleet->kinds.count - 1],
        .index = index < 0 ? 0 : index,
        .uuid = member_text(json, CARD_UUID),
        .bus_id = member_text(json, CARD_BUS_ID),
        .values = read_values(json_object_get(json, CARD_VALUES), columns),
    };
}

static FleetServer read_server(const json_t *json)
{
    size_t gpus = json_array_size(json_object_get(json, SERVER_GPUS));
    return (FleetServer){
        .host_name = member_text(json, SERVER_HOST_NAME),
        .file = member_text(json, SERVER_FILE),
        .time = member_text(json, SERVER_TIME),
        .verdict = member_text(json, SERVER_VERDICT),
        .driver = fact_text(json, HOST_DRIVER_VERSION),
        .kernel = fact_text(json, HOST_KERNEL),
        .cpu_model = fact_text(json, HOST_CPU_MODEL),
        .superseded = member_is_true(json, SERVER_SUPERSEDED),
        .gpu_count = gpus < REPORT_MAX_DEVICES ? gpus : REPORT_MAX_DEVICES,
    };
}

static void read_servers(Fleet *fleet, const json_t *machines)
{
    fleet->server_count = json_array_size(machines);
    fleet->servers = alloc_zeroed(fleet->server_count, sizeof *fleet->servers);
    for (size_t i = 0; i < fleet->server_count; i++) {
        fleet->servers[i] = read_server(json_array_get(machines, i));
        fleet->gpu_count += fleet->servers[i].gpu_count;
        fleet->current_count += !fleet->servers[i].superseded;
    }
    label_servers(fleet);
}

static void read_gpus_and_findings(Fleet *fleet, const json_t *machines,
                                   const FleetColumns *columns)
{
    FleetGpu *next = fleet->gpus = alloc_zeroed(fleet->gpu_count, sizeof *fleet->gpus);
    for (size_t i = 0; i < fleet->server_count; i++) {
        FleetServer *server = &fleet->servers[i];
        const json_t *gpus = json_object_get(json_array_get(machines, i), SERVER_GPUS);
        const json_t *findings = json_object_get(json_array_get(machines, i), SERVER_FINDINGS);
        server->gpus = next;
        for (size_t j = 0; j < server->gpu_count; j++)
            *next++ = read_gpu(fleet, server, json_array_get(gpus, j), columns);
        for (size_t j = 0; j < json_array_size(findings); j++)
            read_finding(fleet, server, json_array_get(findings, j));
    }
}

bool report_is_of_fleet(const Report *report)
{
    return member_known(json_object_get(report->sections, SECTION_FLEET), FLEET_MACHINES);
}

Fleet fleet_read(const Report *report)
{
    const json_t *section = json_object_get(report->sections, SECTION_FLEET);
    const json_t *machines = json_object_get(section, FLEET_MACHINES);
    const json_t *types = json_object_get(section, FLEET_FINDING_TYPES);
    const json_t *skipped = json_object_get(section, FLEET_SKIPPED);
    Fleet fleet = {.present = section != NULL, .has_machines = report_is_of_fleet(report)};
    if (!section)
        return fleet;
    FleetColumns columns = find_columns(json_object_get(section, FLEET_FIGURES));
    read_kinds(&fleet, json_object_get(section, FLEET_KINDS), &columns);
    read_servers(&fleet, machines);
    for (size_t i = 0; i < json_array_size(types); i++)
        LIST_ADD(fleet.finding_types, read_finding_type(&fleet, json_array_get(types, i)));
    read_gpus_and_findings(&fleet, machines, &columns);
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const json_t *entry = json_array_get(skipped, i);
        LIST_ADD(fleet.skipped, (SkippedServer){member_text(entry, SERVER_HOST_NAME),
                                                member_text(entry, SERVER_FILE),
                                                member_text(entry, SKIPPED_MESSAGE)});
    }
    free(columns.items);
    return fleet;
}

void fleet_clear(Fleet *fleet)
{
    for (size_t i = 0; i < fleet->server_count; i++) {
        FOR_EACH(finding, fleet->servers[i].findings)
            indices_clear(&finding.devices);
        free(fleet->servers[i].findings.items);
        free(fleet->servers[i].label);
    }
    for (size_t i = 0; i < fleet->gpu_count; i++)
        free(fleet->gpus[i].values.items);
    FOR_EACH(kind, fleet->kinds)
        free(kind.limits.items);
    FOR_EACH(type, fleet->finding_types) {
        strings_clear(&type.caused_by);
        strings_clear(&type.evidence);
    }
    free(fleet->kinds.items);
    free(fleet->finding_types.items);
    free(fleet->skipped.items);
    free(fleet->servers);
    free(fleet->gpus);
}

bool server_finding_covers(const ServerFinding *finding, int index)
{
    return finding->covers_all || indices_contain(&finding->devices, index);
}
