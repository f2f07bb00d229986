/* --devices */
#include "worker/survey.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void survey_drop(Report *report, Device *device)
{
    size_t kept = 0;
    FOR_EACH(incident, report->incidents) {
        if (incident->device == device->index)
            incident_free(incident);
        else
            report->incidents.items[kept++] = incident;
    }
    report->incidents.count = kept;
    kept = 0;
    FOR_EACH(other, report->devices)
        if (other != device)
            report->devices.items[kept++] = other;
    report->devices.count = kept;
    device_free(device);
}

static bool is_named(const Device *device, const char *name)
{
    int index = 0;
    if (text_to_int(name, 0, INT_MAX, &index))
        return device->index == index;
    AUTO_FREE char *bus_id = bus_id_normalize(name);
    if (bus_id)
        return text_equal(device->bus_id, bus_id);
    /* The start of a UUID is enough, as it is for CUDA. */
    return device->uuid && strlen(name) > strlen("GPU-") &&
           strncasecmp(device->uuid, name, strlen(name)) == 0;
}

static Device *find_named(const Report *report, const char *name, Error *error)
{
    Device *match = NULL;
    AUTO_INDICES Indices all = {0};
    FOR_EACH(device, report->devices) {
        if (fact_known(device->facts, FACT_SAME_AS))
            continue;
        if (!fact_is_true(device->facts, FACT_IS_CPU))
            LIST_ADD(all, device->index);
        if (!is_named(device, name))
            continue;
        if (match) {
            fail(error, "--devices: \"%s\" fits more than one GPU. Give an index.", name);
            return NULL;
        }
        match = device;
    }
    if (!match) {
        AUTO_FREE char *present = indices_describe(&all);
        fail(error, "--devices: there is no GPU \"%s\". This process can see %s.", name,
             all.count ? present : "no GPU");
    }
    return match;
}

static Device *add_twin(Report *report, const Device *card, int index)
{
    Device *twin = report_add_device(report, index, card->name);
    twin->uuid = text_copy(card->uuid);
    twin->bus_id = text_copy(card->bus_id);
    twin->backend = text_copy(card->backend);
    twin->parent = text_copy(card->parent);
    facts_merge(twin->facts, card->facts);
    fact_set_number(twin->facts, FACT_SAME_AS, card->index);
    return twin;
}

bool survey_select(Report *report, const char *list, Error *error)
{
    AUTO_STRINGS Strings names = strings_split(list, ",");
    if (names.count > REPORT_MAX_DEVICES / 2)
        return fail(error, "--devices names more than %d GPUs.", REPORT_MAX_DEVICES / 2);
    AUTO_INDICES Indices chosen = {0};
    FOR_EACH(name, names) {
        Device *device = find_named(report, name + strspn(name, " "), error);
        if (!device)
            return false;
        if (indices_contain(&chosen, device->index))
            device = add_twin(report, device, report_next_index(report));
        LIST_ADD(chosen, device->index);
    }
    for (size_t i = report->devices.count; i-- > 0;)
        if (!indices_contain(&chosen, report->devices.items[i]->index))
            survey_drop(report, report->devices.items[i]);
    return true;
}
