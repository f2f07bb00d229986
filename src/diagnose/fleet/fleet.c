#include "diagnose/fleet/fleet.h"

#include "model/numbering.h"
#include "model/sections/comparison.h"

#include <stdlib.h>
#include <string.h>

static const json_t *entry_at(const json_t *section, const char *list, int position)
{
    return position < 0 ? NULL : json_array_get(json_object_get(section, list), (size_t)position);
}

const json_t *fleet_finding_type(const Fleet *fleet, const json_t *finding)
{
    const json_t *type = entry_at(fleet->section, "finding_types", member_int(finding, "type", -1));
    return member_text(type, "cause") ? type : NULL;
}

bool fleet_finding_covers(const json_t *finding, int index)
{
    const json_t *devices = json_object_get(finding, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (value_to_number(json_array_get(devices, i)) == index)
            return true;
    return json_array_size(devices) == 0;
}

/* How much of the files' paths is the folder that they all share. */
static size_t shared_folder_length(const Fleet *fleet)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < fleet->server_count; i++) {
        const char *file = member_text(fleet->servers[i].json, "file");
        if (file && !first) {
            first = file;
            length = strlen(file);
        }
        while (file && length > 0 &&
               (first[length - 1] != '/' || strncmp(file, first, length) != 0))
            length--;
    }
    return length;
}

/* A file's name loses one extension, and `folder_length` of its path or else all folders. */
static char *plain_name(const json_t *machine, const size_t *folder_length)
{
    const char *host = member_text(machine, "host_name"), *file = member_text(machine, "file");
    if (host && *host)
        return text_copy(host);
    if (!file || !*file)
        return text_copy("unnamed");
    const char *slash = strrchr(file, '/'), *base = slash ? slash + 1 : file;
    const char *dot = strrchr(base, '.'), *start = folder_length ? file + *folder_length : base;
    return dot && dot > base ? text_format("%.*s", (int)(dot - start), start) : text_copy(start);
}

static int count_use(json_t *uses, const char *name)
{
    int count = member_int(uses, name, 0) + 1;
    json_object_set_new_nocheck(uses, name, json_integer(count));
    return count;
}

static void label_server(Server *server, size_t folder_length, const json_t *plain_uses,
                         json_t *uses)
{
    AUTO_FREE char *plain = plain_name(server->json, NULL);
    AUTO_FREE char *name =
        plain_name(server->json, member_int(plain_uses, plain, 0) > 1 ? &folder_length : NULL);
    server->label = text_copy(name);
    int use = server->superseded ? 1 : count_use(uses, name);
    while (use > 1) {
        free(server->label);
        server->label = text_format("%s#%d", name, use);
        server->renamed = true;
        use = count_use(uses, server->label) == 1 ? 1 : count_use(uses, name);
    }
}

static void label_servers(Fleet *fleet)
{
    json_auto_t *plain_uses = json_object();
    json_auto_t *uses = json_object();
    for (size_t i = 0; i < fleet->server_count; i++) {
        AUTO_FREE char *name = plain_name(fleet->servers[i].json, NULL);
        count_use(plain_uses, name);
    }
    size_t folder_length = shared_folder_length(fleet);
    for (size_t i = 0; i < fleet->server_count; i++)
        label_server(&fleet->servers[i], folder_length, plain_uses, uses);
}

typedef struct {
    Fleet *fleet;
    size_t columns[FLEET_FIGURE_COUNT]; /* where each figure is in the section's lists */
    json_t *models;
} Reader;

static void find_columns(Reader *reader)
{
    const json_t *ids = json_object_get(reader->fleet->section, "figures");
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        reader->columns[figure] = (size_t)-1;
        for (size_t i = 0; i < json_array_size(ids); i++)
            if (text_equal(json_string_value(json_array_get(ids, i)),
                           figure_catalog[fleet_figures[figure].id].id))
                reader->columns[figure] = i;
    }
}

static void read_numbers(const Reader *reader, const json_t *list, double *numbers)
{
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        double number = value_to_number(json_array_get(list, reader->columns[figure]));
        numbers[figure] = number > 1e-30 && number < 1e30 ? number : NAN;
    }
}

static void read_alarms(const Fleet *fleet, FleetGpu *gpu)
{
    const json_t *findings = json_object_get(gpu->server->json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const json_t *type = fleet_finding_type(fleet, finding);
        for (size_t symptom = 0; type && symptom < SYMPTOM_COUNT; symptom++) {
            if (!text_equal(member_text(type, "cause"),
                            cause_catalog[fleet_symptoms[symptom].cause].id) ||
                !fleet_finding_covers(finding, gpu->index))
                continue;
            if (member_is_true(type, "ignored"))
                gpu->waived[symptom] = true;
            else
                gpu->alarms[symptom] = type;
        }
    }
}

static void read_gpu(Reader *reader, const Server *server, const json_t *json, FleetGpu *gpu)
{
    const json_t *kind = entry_at(reader->fleet->section, "kinds", member_int(json, "kind", -1));
    const char *method = member_text(kind, "method"), *variant = member_text(kind, "variant");
    int index = member_int(json, "index", 0);
    *gpu = (FleetGpu){
        .server = server,
        .index = index < 0 ? 0 : index,
        .name = member_text(kind, "name"),
        .uuid = member_text(json, "uuid"),
        .bus_id = member_text(json, "bus_id"),
        .link = member_text(kind, "link"),
        .method = method ? method : "",
        .traits = {[TRAIT_DRIVER] = fact_text(server->json, HOST_DRIVER_VERSION),
                   [TRAIT_VBIOS] = member_text(kind, "vbios"),
                   [TRAIT_KERNEL] = fact_text(server->json, HOST_KERNEL),
                   [TRAIT_CPU] = fact_text(server->json, HOST_CPU_MODEL)},
        .is_cpu = member_is_true(kind, "is_cpu"),
    };
    gpu->counts = gpu->name && !server->superseded && !member_is_true(kind, "gentle");
    AUTO_FREE char *model =
        text_format("%s\n%s", gpu->name ? gpu->name : "", variant ? variant : "");
    gpu->model = number_for(reader->models, model);
    read_numbers(reader, json_object_get(json, "values"), gpu->values);
    read_numbers(reader, json_object_get(kind, "limits"), gpu->limits);
    read_alarms(reader->fleet, gpu);
}

Fleet fleet_read(const Report *report)
{
    Fleet fleet = {.section = json_object_get(report->sections, SECTION_FLEET)};
    const json_t *machines = json_object_get(fleet.section, "machines");
    fleet.server_count = json_array_size(machines);
    fleet.servers = alloc_zeroed(fleet.server_count, sizeof *fleet.servers);
    for (size_t i = 0; i < fleet.server_count; i++) {
        Server *server = &fleet.servers[i];
        server->json = json_array_get(machines, i);
        server->superseded = member_is_true(server->json, "superseded");
        size_t count = json_array_size(json_object_get(server->json, "gpus"));
        server->gpu_count = count < REPORT_MAX_DEVICES ? count : REPORT_MAX_DEVICES;
        fleet.gpu_count += server->gpu_count;
        fleet.current_count += !server->superseded;
    }
    label_servers(&fleet);

    Reader reader = {.fleet = &fleet, .models = json_object()};
    find_columns(&reader);
    FleetGpu *next = fleet.gpus = alloc_zeroed(fleet.gpu_count, sizeof *fleet.gpus);
    for (size_t i = 0; i < fleet.server_count; i++) {
        Server *server = &fleet.servers[i];
        server->gpus = next;
        for (size_t j = 0; j < server->gpu_count; j++)
            read_gpu(&reader, server, json_array_get(json_object_get(server->json, "gpus"), j),
                     next++);
    }
    fleet.model_count = json_object_size(reader.models);
    json_decref(reader.models);
    fleet_rank(&fleet);
    return fleet;
}

void fleet_clear(Fleet *fleet)
{
    for (size_t i = 0; i < fleet->server_count; i++)
        free(fleet->servers[i].label);
    FOR_EACH(group, fleet->groups) {
        free(group->gpus);
        free(group);
    }
    free(fleet->groups.items);
    free(fleet->servers);
    free(fleet->gpus);
}
