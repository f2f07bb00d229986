#include "device/sensors.h"

/* They are read in this order. */
static const SensorSource *const sources[] = {&nvml_sensors, &pci_sensors, &amdgpu_sensors};
_Static_assert(COUNT_OF(sources) == SENSOR_SOURCES, "each needs a handle");

/* A report numbers its devices as this source does. */
static const SensorSource *const numbering = &nvml_sensors;

Sensors sensors_attach(const Device *device, bool use_libraries)
{
    Sensors sensors = {0};
    for (size_t i = 0; device->bus_id && i < SENSOR_SOURCES; i++)
        if (use_libraries || !sources[i]->count)
            sensors.cards[i] = sources[i]->attach(device);
    return sensors;
}

void sensors_read(const Sensors *sensors, SensorTopic topic, Facts *facts)
{
    for (size_t i = 0; i < SENSOR_SOURCES; i++)
        if (sensors->cards[i])
            sources[i]->read(sensors->cards[i], topic, facts);
}

unsigned sensors_count_cards(Facts *host, Trouble *trouble)
{
    unsigned count = numbering->count(trouble);
    if (!troubled(trouble))
        numbering->describe_driver(host);
    return count;
}

void sensors_add_card(Report *report, unsigned index, Trouble *trouble)
{
    numbering->add_card(report, index, trouble);
}

json_t *sensors_read_cards(Trouble *trouble)
{
    unsigned count = numbering->count(trouble);
    if (troubled(trouble))
        return NULL;
    json_t *readings = json_array();
    for (unsigned index = 0; index < count; index++) {
        json_auto_t *reading = json_object();
        void *card = numbering->card_at(index, reading);
        if (!card)
            continue;
        numbering->read(card, SENSE_STATE, reading);
        numbering->read(card, SENSE_LINK, reading);
        numbering->read(card, SENSE_USERS, reading);
        json_array_append(readings, reading);
    }
    return readings;
}
