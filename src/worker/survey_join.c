/* One device for each GPU, whoever lists it. */
#include "device/backend.h"
#include "device/discovery.h"
#include "worker/survey.h"

#include <stdlib.h>
#include <string.h>

/* A card's place among NVIDIA's on the bus is what nvidia-smi would call it. Or NO_DEVICE. */
static int place_on_bus(const Report *report, const Device *found)
{
    const json_t *cards = fact_get(report->host, HOST_PCI_CARDS);
    int place = 0;
    for (size_t i = 0; i < json_array_size(cards); i++) {
        const json_t *card = json_array_get(cards, i);
        if (!text_equal(member_text(card, "driver"), "nvidia"))
            continue;
        if (text_equal(member_text(card, "bus_id"), found->bus_id))
            return place;
        place++;
    }
    return NO_DEVICE;
}

static int index_for(const Report *report, const Device *found)
{
    int place = place_on_bus(report, found);
    return place == NO_DEVICE || report_device(report, place) ? report_next_index(report) : place;
}

static Device *same_card(const Report *report, const Device *found)
{
    FOR_EACH(device, report->devices)
        if (text_equal(device->uuid, found->uuid))
            return device;
    Device *card = report_device_at(report, found->bus_id);
    if (card)
        return card;
    /* Of a card that NVML could not open, only the index is known. */
    card = report_device(report, place_on_bus(report, found));
    return card && !card->uuid && !card->bus_id && !card->backend ? card : NULL;
}

/* A second OpenCL driver for the same cards, such as Mesa's Clover, may give no address. */
static bool is_surplus(const Report *report, const Device *found)
{
    const char *vendor = fact_text(found->facts, FACT_VENDOR);
    const json_t *cards = fact_get(report->host, HOST_PCI_CARDS);
    size_t on_bus = 0, served = 0;
    for (size_t i = 0; i < json_array_size(cards); i++)
        on_bus += text_equal(member_text(json_array_get(cards, i), "vendor"), vendor);
    FOR_EACH(device, report->devices)
        served += device->backend && text_equal(fact_text(device->facts, FACT_VENDOR), vendor);
    return on_bus > 0 && served >= on_bus;
}

static bool is_slice(const Device *card, const Device *found)
{
    return fact_known(found->facts, FACT_MIG_PROFILE) ||
           (card && fact_is_true(card->facts, FACT_MIG_ENABLED));
}

/* The first slice takes its card's place; later ones get new indices. */
static Device *place_slice(Report *report, Device *card, const Device *found)
{
    Device *slice = card;
    if (!card || card->backend)
        slice = report_add_device(report, report_next_index(report), NULL);
    if (card) {
        if (slice != card)
            facts_merge(slice->facts, card->facts);
        text_assign(&slice->parent, card->backend ? card->parent : card->uuid);
    }
    /* The card's users are not this slice's. */
    fact_remove(slice->facts, FACT_PROCESSES);
    fact_remove(slice->facts, FACT_MEMORY_USED_BYTES);
    fact_set_unknown(slice->facts, FACT_PROCESSES, "NVML lists them for the whole card");
    free(slice->uuid);
    slice->uuid = found->uuid ? text_format("MIG-%s", found->uuid + strlen("GPU-")) : NULL;
    facts_merge(slice->facts,
                json_object_get(json_object_get(slice->facts, SURVEY_SLICES), slice->uuid));
    text_assign(&slice->name, found->name);
    return slice;
}

static void join_device(Report *report, const Device *found, const char *backend)
{
    Device *device = same_card(report, found);
    if (device && device->backend &&
        !(is_slice(device, found) && backend_can(backend, CAN_LIST_SLICES)))
        return;
    if (is_slice(device, found))
        device = place_slice(report, device, found);
    else if (!device)
        device = report_add_device(report, index_for(report, found), NULL);

    if (!device->name)
        text_assign(&device->name, found->name);
    if (!device->uuid)
        text_assign(&device->uuid, found->uuid);
    if (!device->bus_id)
        text_assign(&device->bus_id, found->bus_id);
    text_assign(&device->backend, backend);
    facts_merge(device->facts, found->facts);
    fact_set_number(device->facts, FACT_ORDINAL, found->index);
}

void survey_join(Report *report, Report *found, const char *backend)
{
    FOR_EACH(device, found->devices)
        if (device->bus_id)
            join_device(report, device, backend);
    FOR_EACH(device, found->devices)
        if (!device->bus_id && !fact_is_true(device->facts, FACT_IS_CPU) &&
            (device->uuid || !is_surplus(report, device)))
            join_device(report, device, backend);
    /* The CPU stands in only where there is no GPU at all. */
    if (report->devices.count == 0 && found->devices.count > 0)
        join_device(report, found->devices.items[0], backend);
    report_sort_devices(report);

    FOR_EACH(device, found->devices)
        device_free(device);
    found->devices.count = 0;
    report_absorb(report, found);
}
