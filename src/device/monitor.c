#include "device/monitor.h"

#include "device/amdgpu.h"
#include "device/nvml_facts.h"
#include "device/pci.h"

struct Monitor {
    const Device *device;
    nvmlDevice_t card; /* NULL without NVML */
    json_t *throttled; /* {reason: the readings in which it was active} */
    int readings;
};

Monitor *monitor_open(const Device *device, bool use_nvml)
{
    Monitor *monitor = alloc_zeroed(1, sizeof *monitor);
    monitor->device = device;
    monitor->throttled = json_object();
    /* The survey has already reported whatever is wrong with NVML. */
    if (!use_nvml || !device->bus_id || !nvml_start(&(Trouble){0}) ||
        nvml.by_bus_id(device->bus_id, &monitor->card) != NVML_OK)
        monitor->card = NULL;
    return monitor;
}

static void count_throttling(Monitor *monitor, json_t *reasons)
{
    monitor->readings++;
    const char *reason;
    json_t *active;
    json_object_foreach(reasons, reason, active) {
        double count = fmax(0, member_number(monitor->throttled, reason)) + value_to_number(active);
        member_set_number(monitor->throttled, reason, count);
        member_set_number(reasons, reason, count / monitor->readings);
    }
}

void monitor_read_state(Monitor *monitor, Facts *facts)
{
    const Device *device = monitor->device;
    json_auto_t *now = json_object();
    if (monitor->card)
        nvml_read_state(monitor->card, now);
    else if (device->bus_id && text_equal(fact_text(device->facts, FACT_VENDOR), "amd"))
        amdgpu_read_state(device->bus_id, now);
    if (fact_known(now, FACT_THROTTLE))
        count_throttling(monitor, fact_get(now, FACT_THROTTLE));
    if (fact_known(now, FACT_SM_MHZ))
        fact_set_flag(now, FACT_UNDER_LOAD, true);
    facts_merge(facts, now);
}

void monitor_forget(Monitor *monitor)
{
    monitor->readings = 0;
    json_object_clear(monitor->throttled);
}

void monitor_read_link(const Monitor *monitor, Facts *facts)
{
    if (monitor->card)
        nvml_read_link(monitor->card, facts);
    if (monitor->device->bus_id)
        pci_read_link(monitor->device->bus_id, facts);
}
