/* Variables that put the GPUs before a program in a chosen order. CUDA's own order is "fastest
 * first", so bare indices would not do. */
#include "diagnose/topology/plan.h"
#include "hardware/cards.h"

#include <string.h>

static bool is_other_vendors(const Device *device)
{
    return fact_known(device->facts, FACT_VENDOR) && !card_is_nvidia(device);
}

/* The line is pasted into a shell, so a UUID from a report must hold no shell syntax. */
static bool is_plain_uuid(const char *uuid)
{
    return uuid && *uuid && !uuid[strspn(uuid, "0123456789abcdefABCDEF-GPUMI")];
}

char *plan_environment_by_uuid(const Report *report, const Indices *order)
{
    AUTO_STRINGS Strings uuids = {0};
    size_t amd = 0;
    FOR_EACH(index, *order) {
        const Device *device = report_device(report, index);
        bool by_rocm = text_equal(fact_text(device->facts, FACT_VENDOR), "amd");
        /* ROCm's own form is "GPU-" and 16 digits; OpenCL's UUIDs mean nothing to it. */
        bool usable = is_plain_uuid(device->uuid) &&
                      (by_rocm ? strlen(device->uuid) == 20 : !is_other_vendors(device));
        if (!usable || strings_contain(&uuids, device->uuid))
            return NULL;
        amd += by_rocm;
        strings_add(&uuids, device->uuid);
    }
    if (amd > 0 && amd < order->count)
        return NULL;
    AUTO_FREE char *list = strings_join(&uuids, ",");
    return text_format("%s_VISIBLE_DEVICES=%s", amd ? "ROCR" : "CUDA", list);
}

/* Whether counting CUDA's devices along the bus gives the report's indices. */
static bool indices_follow_bus(const Report *report)
{
    size_t position;
    const json_t *card;
    json_array_foreach(fact_get(report->host, HOST_PCI_CARDS), position, card)
        if (text_equal(member_text(card, "state"), CARD_UNUSABLE))
            return false;
    const Device *previous = NULL;
    FOR_EACH(device, report->devices) {
        if (is_other_vendors(device) || fact_known(device->facts, FACT_SAME_AS))
            continue;
        if (card_is_sliced(device) || (previous && previous->backend && !device->backend) ||
            (previous && !previous->backend && device->backend))
            return false;
        if (previous && previous->bus_id && device->bus_id &&
            (strcmp(previous->bus_id, device->bus_id) < 0) != (previous->index < device->index))
            return false;
        previous = device;
    }
    return true;
}

char *plan_environment(const Report *report, const Indices *order)
{
    bool by_index = indices_follow_bus(report);
    FOR_EACH(index, *order)
        by_index &= !is_other_vendors(report_device(report, index));
    if (!by_index)
        return plan_environment_by_uuid(report, order);
    Text line = {0};
    text_add(&line, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=");
    for (size_t i = 0; i < order->count; i++)
        text_add(&line, i ? ",%d" : "%d", order->items[i]);
    return text_take(&line);
}
