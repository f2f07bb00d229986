/* What each pasted format lets the other rules conclude, and what it leaves open. */
#include "diagnose/paste/next_step.h"
#include "diagnose/rule.h"
#include "model/sections/sources.h"

#include <limits.h>
#include <stdlib.h>

static const struct {
    const char *topic, *words;
    bool measured;
} topics[] = {
    {TOPIC_MEMORY_SPEED, "memory speed", true},
    {TOPIC_HOST_SPEED, "host copies", true},
    {TOPIC_PEER_SPEED, "copies between GPUs", true},
    {TOPIC_COLLECTIVE_SPEED, "a collective's bandwidth", true},
    {TOPIC_RATINGS, "the card's size and rated clocks", false},
    {TOPIC_USERS, "processes", false},
    {TOPIC_MIG, "MIG", false},
    {TOPIC_POWER, "power limits", false},
    {TOPIC_TEMPERATURE, "temperature", false},
    {TOPIC_CLOCKS, "clocks", false},
    {TOPIC_THROTTLE, "throttle reasons", false},
    {TOPIC_MEMORY_ERRORS, "memory errors", false},
    {TOPIC_PCIE_LINK, "the PCIe link", false},
    {TOPIC_PCIE_PATH, "the bridges above it", false},
    {TOPIC_ACS, "ACS", false},
    {TOPIC_XIDS, "the driver's Xid errors", false},
    {TOPIC_FAILURES, "what the driver could not reach", false},
    {TOPIC_PATHS, "the paths between GPUs", false},
    {TOPIC_NVLINKS, "NVLink state", false},
    {TOPIC_PEER_ACCESS, "peer access", false},
};

static void say_what_it_shows(Insight *insight, const json_t *source)
{
    LIST(const char *) shown = {0};
    bool measured = false;
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (member_lists(source, "shows", topics[i].topic)) {
            LIST_ADD(shown, topics[i].words);
            measured |= topics[i].measured;
        }
    AUTO_TEXT Text list = {0};
    for (size_t i = 0; i < shown.count; i++)
        text_add(&list, "%s%s", i == 0 ? "" : i + 1 < shown.count ? ", " : " and ", shown.items[i]);
    if (shown.count == 0)
        insight_say(insight, "It shows only which GPUs there are.");
    else
        insight_say(insight, "It shows %s%s.", text_view(&list), measured ? "" : ", but no speed");
    free(shown.items);
}

static void say_what_it_lacks(Insight *insight, const json_t *source)
{
    int attached = member_int(source, "gpus_attached", 0);
    if (member_is_true(source, "cut_short"))
        insight_say(insight, "It is cut short; only what is whole was used.");
    if (attached > (int)insight->devices.count)
        insight_say(insight, "It covers %zu of the machine's %d GPUs.", insight->devices.count,
                    attached);
    if (member_is_true(source, "joined_by_index"))
        insight_say(insight,
                    "Its GPUs are assumed to be those with the same index in the other output.");
    else if (member_is_true(source, "numbered_here") &&
             (insight->devices.count > 1 || attached > 1))
        insight_say(insight, "It gives no indices, so those used here may not be nvidia-smi's.");
}

static void describe(const Report *report, const json_t *source, Diagnosis *diagnosis)
{
    Insight *insight = diagnosis_insight(diagnosis, SECTION_SOURCES, NO_DEVICE);
    member_set_text(insight->details, "format", member_text(source, "format"));
    member_set_text(insight->details, "file", member_text(source, "file"));
    member_set_number(insight->details, "outputs", member_number(source, "outputs"));
    const json_t *devices = json_object_get(source, "devices");
    for (size_t i = 0; i < json_array_size(devices) && i < REPORT_MAX_DEVICES; i++) {
        double index = value_to_number(json_array_get(devices, i));
        if (index >= 0 && index <= INT_MAX && report_device(report, (int)index))
            LIST_ADD(insight->devices, (int)index);
    }
    say_what_it_shows(insight, source);
    say_what_it_lacks(insight, source);
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    const json_t *sources = json_object_get(report->sections, SECTION_SOURCES);
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (member_text(json_array_get(sources, i), "format"))
            describe(report, json_array_get(sources, i), diagnosis);
    /* Beside a report of gpuwhy's own, a paste only adds to what that has settled. */
    if (json_array_size(sources) > 0 && text_equal(report->command, "explain") &&
        !diagnosis->next_step)
        diagnosis->next_step = paste_next_step(report, diagnosis);
}

void describe_pastes(RuleContext *context)
{
    judge(context->report, context->diagnosis);
}
