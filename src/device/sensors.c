#include "device/sensors.h"

/* They are read in this order. */
static const SensorSource *const sources[] = {&nvml_sensors, &pci_sensors, &amdgpu_sensors};
_Static_assert(COUNT_OF(sources) == SENSOR_SOURCES, "each needs a handle");

Sensors sensors_attach(const Device *device, bool use_libraries)
{
    Sensors sensors = {0};
    for (size_t i = 0; device->bus_id && i < SENSOR_SOURCES; i++)
        if (use_libraries || !sources[i]->is_library)
            sensors.cards[i] = sources[i]->attach(device);
    return sensors;
}

void sensors_read(const Sensors *sensors, SensorTopic topic, Facts *facts)
{
    for (size_t i = 0; i < SENSOR_SOURCES; i++)
        if (sensors->cards[i])
            sources[i]->read(sensors->cards[i], topic, facts);
}
