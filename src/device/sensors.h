/* What drivers and the kernel tell about a card without a context on it. For workers only. */
#pragma once

#include "device/trouble.h"

typedef enum {
    SENSE_STATE,  /* clocks, power, temperature and throttle reasons at this moment */
    SENSE_LINK,   /* the PCIe link at this moment */
    SENSE_USERS,  /* utilization, memory, and each process with its recent share of the SMs */
    SENSE_SURVEY, /* once for each card: all that listing it has not told already */
} SensorTopic;

/* A row of the table in sensors.c. A source sets only the facts that it has. */
typedef struct {
    /* Its handle for this card, or NULL if it does not serve it. The card has a bus id. */
    void *(*attach)(const Device *device);
    void (*read)(void *card, SensorTopic topic, Facts *facts);
    bool is_library; /* a vendor's, which can hang on a sick card */
} SensorSource;

extern const SensorSource nvml_sensors, pci_sensors, amdgpu_sensors;

#define SENSOR_SOURCES 3
/* Each source's handle for one card. */
typedef struct {
    void *cards[SENSOR_SOURCES];
} Sensors;

/* Without `use_libraries` only the kernel's files are read. `device` must outlive the result. */
Sensors sensors_attach(const Device *device, bool use_libraries);
void sensors_read(const Sensors *sensors, SensorTopic topic, Facts *facts);

/* How many cards NVML lists; a report numbers its devices as NVML does.
 * Sets HOST_DRIVER_VERSION. */
unsigned sensors_count_cards(Facts *host, Trouble *trouble);
/* Adds one of them to the report, with its index, identity, settings, health and state. */
void sensors_add_card(Report *report, unsigned index, Trouble *trouble);
/* An array with the "uuid", state, link and users of each; NULL after trouble. */
json_t *sensors_read_cards(Trouble *trouble);
