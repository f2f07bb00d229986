#include "source/import/source_list.h"

#include <stdlib.h>

typedef struct {
    const char *topic;
    FactId sign;
} Sign;

static const Sign device_facts[] = {
    {TOPIC_RATINGS, FACT_SM_COUNT},
    {TOPIC_USERS, FACT_PROCESSES},
    {TOPIC_MIG, FACT_MIG_ENABLED},
    {TOPIC_POWER, FACT_POWER_LIMIT_W},
    {TOPIC_TEMPERATURE, FACT_TEMPERATURE_C},
    {TOPIC_CLOCKS, FACT_SM_MHZ},
    {TOPIC_MEMORY_ERRORS, FACT_ECC_UNCORRECTED},
    {TOPIC_MEMORY_ERRORS, FACT_REMAP_PENDING},
    {TOPIC_MEMORY_ERRORS, FACT_PAGES_RETIRED},
    {TOPIC_PCIE_LINK, FACT_PCIE_WIDTH},
    {TOPIC_PCIE_LINK, FACT_PCIE_GEN},
    {TOPIC_PCIE_PATH, FACT_PCIE_PATH},
    {TOPIC_NVLINKS, FACT_NVLINKS},
};
static const Sign host_facts[] = {{TOPIC_ACS, HOST_ACS}, {TOPIC_XIDS, HOST_XIDS}};
/* The first whose id starts so. */
static const struct {
    const char *topic, *sign;
} measurements[] = {
    {TOPIC_MEMORY_SPEED, "memory."},         {TOPIC_HOST_SPEED, "host."},
    {TOPIC_PEER_ACCESS, "peer.access"},      {TOPIC_PEER_SPEED, "peer."},
    {TOPIC_COLLECTIVE_SPEED, "collective."},
};

static void show(json_t *entry, const char *topic, bool shown)
{
    if (shown && !member_lists(entry, "shows", topic))
        member_append(entry, "shows", json_string(topic));
}

static void list_topics(json_t *entry, const Output *output)
{
    const Report *part = output->part;
    FOR_EACH(gpu, output->gpus) {
        show(entry, TOPIC_CARD, gpu->name);
        for (size_t i = 0; i < COUNT_OF(device_facts) && json_object_size(gpu->facts) > 0; i++)
            show(entry, device_facts[i].topic, fact_known(gpu->facts, device_facts[i].sign));
        for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            show(entry, TOPIC_THROTTLE, gpu->readings[reason] > 0);
    }
    for (size_t i = 0; i < COUNT_OF(host_facts); i++)
        show(entry, host_facts[i].topic, fact_known(part->host, host_facts[i].sign));
    FOR_EACH(measurement, part->measurements)
        for (size_t i = 0; i < COUNT_OF(measurements); i++)
            if (text_starts_with(measurement->id, measurements[i].sign)) {
                show(entry, measurements[i].topic, true);
                break;
            }
    show(entry, TOPIC_FAILURES, part->incidents.count > 0);
    show(entry, TOPIC_PATHS, member_known(part->sections, "topology"));
}

static void raise_flag(json_t *entry, const char *name, bool raised)
{
    if (raised)
        member_set_flag(entry, name, true);
}

/* An entry, and the devices that it lists already, by their position in the roster. */
typedef struct {
    json_t *entry;
    bool listed[REPORT_MAX_DEVICES];
} Slot;

static void add_output(Slot *slot, const Output *output, const Seat *seats)
{
    json_t *entry = slot->entry;
    member_set_number(entry, "outputs", member_number(entry, "outputs") + output->count);
    raise_flag(entry, "cut_short", output->cut_short);
    if (output->gpus_attached > 0)
        member_set_number(entry, "gpus_attached", output->gpus_attached);
    list_topics(entry, output);
    for (size_t i = 0; i < output->gpus.count; i++) {
        const Member *member = seats[i].member;
        if (!member)
            continue;
        raise_flag(entry, "joined_by_index", seats[i].by_index);
        raise_flag(entry, "numbered_here", !member->index_seen);
        if (!slot->listed[member->position])
            member_append(entry, "devices", json_integer(member->index));
        slot->listed[member->position] = true;
    }
}

typedef struct {
    const Output *output;
    size_t position;
} ListedOutput;

/* Saved reports, then pastes; each in the order in which the user gave them. */
static int compare_as_given(const void *left, const void *right)
{
    const ListedOutput *a = left, *b = right;
    if (a->output->saved != b->output->saved)
        return a->output->saved ? -1 : 1;
    if (a->output->input != b->output->input)
        return a->output->input < b->output->input ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

json_t *source_list(const Outputs *outputs, const Roster *roster)
{
    AUTO_FREE ListedOutput *listed = alloc_zeroed(outputs->count, sizeof *listed);
    for (size_t i = 0; i < outputs->count; i++)
        listed[i] = (ListedOutput){outputs->items[i], i};
    qsort(listed, outputs->count, sizeof *listed, compare_as_given);

    json_t *list = json_array();
    LIST(Slot) slots = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const Output *output = listed[i].output;
        if (i > 0 && output->input != listed[i - 1].output->input)
            slots.count = 0;
        size_t place = 0;
        while (place < slots.count &&
               !text_equal(member_text(slots.items[place].entry, "format"), output->format))
            place++;
        if (place == slots.count) {
            json_t *entry =
                json_pack("{ss so si s[] s[]}", "format", output->format, "file",
                          value_of_text(output->input->name), "outputs", 0, "devices", "shows");
            json_array_append_new(list, entry);
            LIST_ADD(slots, (Slot){.entry = entry});
        }
        add_output(&slots.items[place], output, roster->seats[listed[i].position]);
    }
    free(slots.items);
    return list;
}
