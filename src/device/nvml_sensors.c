/* NVML as a source of sensors. */
#include "device/nvml_facts.h"
#include "device/sensors.h"

static void *attach(const Device *device)
{
    nvmlDevice_t card = NULL;
    /* The survey has already reported whatever is wrong with NVML. */
    bool found = nvml_start(&(Trouble){0}) && nvml.by_bus_id(device->bus_id, &card) == NVML_OK;
    return found ? card : NULL;
}

static void read_topic(void *card, SensorTopic topic, Facts *facts)
{
    if (topic == SENSE_STATE) {
        nvml_read_state(card, facts);
    } else if (topic == SENSE_LINK) {
        nvml_read_link(card, facts);
    } else if (topic == SENSE_USERS) {
        nvml_read_users(card, facts);
        nvml_read_process_shares(card, fact_get(facts, FACT_PROCESSES));
    }
}

static unsigned count_cards(Trouble *trouble)
{
    unsigned count = 0;
    bool counted = nvml_start(trouble) && nvml_check(trouble, nvml.count(&count), "count the GPUs");
    return counted ? count : 0;
}

static void describe_driver(Facts *host)
{
    char version[96] = "";
    if (NVML_CALL(driver_version, version, sizeof version) == NVML_OK)
        fact_set_text(host, HOST_DRIVER_VERSION, version);
}

static void *card_at(unsigned index, json_t *identity)
{
    nvmlDevice_t card = NULL;
    char uuid[96] = "";
    if (nvml.by_index(index, &card) != NVML_OK ||
        NVML_CALL(uuid, card, uuid, sizeof uuid - 1) != NVML_OK)
        return NULL;
    member_set_text(identity, "uuid", uuid);
    return card;
}

const SensorSource nvml_sensors = {
    .attach = attach,
    .read = read_topic,
    .count = count_cards,
    .describe_driver = describe_driver,
    .add_card = nvml_describe_card,
    .card_at = card_at,
};
