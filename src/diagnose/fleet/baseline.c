#include "diagnose/fleet/baseline.h"

#include "diagnose/fleet/figures.h"
#include "model/sections/comparison.h"
#include "model/sections/program.h"

#include <string.h>

/* Thirty-two random hexadecimal digits have fewer kinds than this less than once in 10^12. */
#define LEAST_UUID_DIGITS 6

const WatchedFact watched_host_facts[] = {
    {HOST_DRIVER_VERSION, "driver", ""},
    {HOST_KERNEL, "kernel", ""},
    {HOST_CPU_MODEL, "CPU", ""},
    {HOST_CPUS_ALLOWED, "CPUs allowed", ""},
    {HOST_CPU_QUOTA, "CPU quota", ""},
    {HOST_IOMMU, "IOMMU", ""},
    {HOST_ON_BATTERY, "on battery", ""},
    {HOST_CARDS_FOUND, "cards found", ""},
    {0},
};

const WatchedFact watched_gpu_facts[] = {
    {FACT_VBIOS, "VBIOS", ""},
    {FACT_PCIE_WIDTH, "PCIe width", " lanes"},
    {FACT_PCIE_GEN, "PCIe generation under load", ""},
    {FACT_PCIE_MAX_GEN, "highest PCIe generation", ""},
    {FACT_NUMA_NODE, "NUMA node", ""},
    {FACT_POWER_LIMIT_W, "power limit", " W"},
    {FACT_APPLICATION_SM_MHZ, "application clock", " MHz"},
    {FACT_ECC_ENABLED, "ECC", ""},
    {FACT_MIG_ENABLED, "MIG", ""},
    {FACT_MIG_PROFILE, "MIG profile", ""},
    {FACT_COMPUTE_MODE, "compute mode", ""},
    {FACT_MPS, "MPS", ""},
    {FACT_ECC_UNCORRECTED, "uncorrected ECC errors", ""},
    {FACT_ROWS_REMAPPED_UNCORRECTED, "rows remapped after uncorrected errors", ""},
    {FACT_PAGES_RETIRED, "retired pages", ""},
    {0},
};

static json_t *watched_part(const Facts *facts, const WatchedFact *watched)
{
    json_t *part = json_object();
    for (; watched->id; watched++)
        fact_set(part, watched->id, json_deep_copy(fact_get(facts, watched->id)));
    return part;
}

static json_t *gpu_entry(const Report *report, const Device *device)
{
    GpuFigures figures = figures_of(report, device);
    json_t *gpu = json_object(), *readings = json_object();
    member_set_number(gpu, BASELINE_GPU_INDEX, device->index);
    member_set_text(gpu, BASELINE_GPU_NAME, device->name);
    member_set_text(gpu, BASELINE_GPU_VARIANT, card_variant(device->facts).text);
    member_set_text(gpu, BASELINE_GPU_UUID, device->uuid);
    member_set_text(gpu, BASELINE_GPU_BUS_ID, device->bus_id);
    member_set_text(gpu, BASELINE_GPU_METHOD, figures.method);
    member_set_flag(gpu, BASELINE_GPU_IS_CPU, fact_is_true(device->facts, FACT_IS_CPU));
    member_set_flag(gpu, BASELINE_GPU_GENTLE, fact_is_true(device->facts, FACT_GENTLE));

    json_t *facts = watched_part(device->facts, watched_gpu_facts);
    if (!fact_is_true(device->facts, FACT_PCIE_UNDER_LOAD))
        fact_remove(facts, FACT_PCIE_GEN);
    member_set(gpu, BASELINE_GPU_FACTS, facts);
    FOR_EACH_COMPARED_FIGURE(figure)
    {
        if (!known(figures.readings[figure].value))
            continue;
        json_t *reading = json_object();
        member_set_number(reading, BASELINE_VALUE, figures.readings[figure].value);
        member_set_number(reading, BASELINE_SPREAD, figures.readings[figure].spread);
        member_set_number(reading, BASELINE_LIMIT, figures.readings[figure].limit);
        member_set(readings, figure_catalog[figure].id, reading);
    }
    member_set(gpu, BASELINE_GPU_FIGURES, readings);
    return gpu;
}

json_t *baseline_section_of(const Report *report)
{
    json_t *section = json_object();
    member_set_text(section, BASELINE_HOST_NAME, report->host_name);
    member_set_text(section, BASELINE_COMMAND, report->command);
    member_set_text(section, BASELINE_TIME, report_origin(report).time);
    json_t *host = watched_part(report->host, watched_host_facts);
    fact_set(host, HOST_ENVIRONMENT, json_deep_copy(fact_get(report->host, HOST_ENVIRONMENT)));
    member_set(section, BASELINE_HOST, host);
    member_append(section, BASELINE_GPUS, NULL);
    FOR_EACH(device, report->devices)
        member_append(section, BASELINE_GPUS, gpu_entry(report, device));
    member_set(section, BASELINE_PROGRAM,
               json_deep_copy(json_object_get(report->sections, SECTION_PROGRAM)));
    return section;
}

static const Device *same_card(const Report *report, const Device *card)
{
    const Device *in_place = report_device(report, card->index);
    if (in_place && text_equal(in_place->uuid, card->uuid))
        return in_place;
    FOR_EACH(device, report->devices)
        if (text_equal(device->uuid, card->uuid))
            return device;
    return NULL;
}

bool uuid_is_genuine(const char *uuid)
{
    size_t kinds = 0;
    for (const char *digit = "0123456789abcdef"; uuid && *digit; digit++)
        kinds += strchr(uuid, *digit) != NULL;
    return kinds >= LEAST_UUID_DIGITS;
}

Kinship baseline_kinship(const Report *a, const Report *b)
{
    if (a->host_name && b->host_name && !text_equal(a->host_name, b->host_name))
        return KIN_NONE;
    bool same_name = text_equal(a->host_name, b->host_name), contradicted = false;
    FOR_EACH(device, a->devices) {
        if (same_card(b, device) && (same_name || uuid_is_genuine(device->uuid)))
            return KIN_SAME_CARDS;
        const Device *other = report_device(b, device->index);
        contradicted |=
            other && ((device->uuid && other->uuid) ||
                      (device->name && other->name && !text_equal(device->name, other->name)));
    }
    return same_name && !contradicted ? KIN_SAME_NAME : KIN_NONE;
}

/* Cards are matched here, while their UUIDs are still there to be read. */
void baseline_attach(Report *report, const Report *baseline)
{
    json_t *section = baseline_section_of(baseline);
    bool same_machine = baseline_kinship(report, baseline) != KIN_NONE;
    member_set_flag(section, BASELINE_SAME_MACHINE, same_machine);
    for (size_t i = 0; i < baseline->devices.count; i++) {
        json_t *gpu = json_array_get(json_object_get(section, BASELINE_GPUS), i);
        const Device *then = baseline->devices.items[i], *now = same_card(report, then);
        const Device *successor = report_device(report, then->index);
        if (now)
            member_set_number(gpu, BASELINE_GPU_INDEX_NOW, now->index);
        else if (same_machine && then->uuid && successor && successor->uuid)
            member_set_flag(gpu, BASELINE_GPU_REPLACED, true);
    }
    member_set(report->sections, SECTION_BASELINE, section);
}
