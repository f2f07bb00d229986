/* The errors that NVIDIA's driver logs. */
#include "diagnose/rule.h"

#include <stdlib.h>

#define FIX_PROGRAM \
    "Find the program's bug with compute-sanitizer. Suspect the card only if many programs fail " \
    "on it."
#define FIX_RESET \
    "Stop the GPU's jobs and reset it with `nvidia-smi -r`, or reboot. Replace it if the error " \
    "returns."
#define FIX_DRIVER "Reboot and update the driver. Have the card tested if the error returns."
#define FIX_LINK "Reset the GPUs, and check the bridge or baseboard and the fabric manager's log."
#define FIX_NONE "None is needed, unless it keeps coming."
#define FIX_BUS "Reboot. Check the card's power cables, seating, riser and cooling."

typedef struct {
    int first, last;
    Severity severity;
    const char *meaning, *fix;
} Xid;

/* After NVIDIA's Xid catalogue. 144 to 150 may be fatal or not, by a code in the message. */
static const Xid xids[] = {
    {8, 8, SEVERITY_WARNING, "that the GPU stopped processing", FIX_DRIVER},
    {11, 11, SEVERITY_WARNING, "a corrupted command stream", FIX_DRIVER},
    {13, 13, SEVERITY_NOTE, "an exception in a program's kernel", FIX_PROGRAM},
    {25, 25, SEVERITY_WARNING, "an illegal command stream", FIX_DRIVER},
    {31, 31, SEVERITY_NOTE, "a program's access to a bad address", FIX_PROGRAM},
    {32, 32, SEVERITY_WARNING, "a corrupted command stream", FIX_BUS},
    {37, 38, SEVERITY_WARNING, "an error in the driver's firmware", FIX_DRIVER},
    {39, 41, SEVERITY_WARNING, "an exception in a copy engine", FIX_DRIVER},
    {43, 43, SEVERITY_NOTE, "that it stopped a program that had faulted", FIX_PROGRAM},
    {44, 44, SEVERITY_WARNING, "a fault during a context switch", FIX_DRIVER},
    {45, 45, SEVERITY_NOTE, "a clean-up after a program was ended",
     "None is needed, unless another Xid came first."},
    {46, 46, SEVERITY_FAULT, "that the GPU stopped processing", FIX_RESET},
    {48, 48, SEVERITY_FAULT, "a double-bit memory error", FIX_RESET},
    {54, 54, SEVERITY_FAULT, "that the card's power cable is not connected",
     "Power off, and connect every power cable of the card."},
    {61, 61, SEVERITY_WARNING, "a fault in the GPU's microcontroller", FIX_DRIVER},
    {62, 62, SEVERITY_FAULT, "that the GPU's microcontroller halted", FIX_DRIVER},
    {63, 63, SEVERITY_WARNING, "that failing memory is to be mapped out", FIX_RESET},
    {64, 64, SEVERITY_FAULT, "that failing memory could not be mapped out", FIX_RESET},
    {68, 68, SEVERITY_WARNING, "an exception in the video decoder", FIX_DRIVER},
    {69, 69, SEVERITY_WARNING, "an illegal command to the graphics engine", FIX_DRIVER},
    {74, 74, SEVERITY_FAULT, "an NVLink error", FIX_LINK},
    {79, 79, SEVERITY_FAULT, "that the GPU fell off the bus", FIX_BUS},
    {80, 80, SEVERITY_WARNING, "that corrupted data reached the GPU", FIX_BUS},
    {92, 92, SEVERITY_WARNING, "a high rate of single-bit memory errors", FIX_RESET},
    {93, 93, SEVERITY_NOTE, "that the card's settings memory is written too often", FIX_NONE},
    {94, 94, SEVERITY_WARNING, "a memory error that ended one program", FIX_RESET},
    {95, 95, SEVERITY_FAULT, "a memory error that it could not contain", FIX_RESET},
    {106, 107, SEVERITY_NOTE, "a test message from the server's management controller", FIX_NONE},
    {109, 109, SEVERITY_WARNING, "that a context switch timed out", FIX_DRIVER},
    {110, 110, SEVERITY_FAULT, "a security fault", FIX_RESET},
    {119, 119, SEVERITY_FAULT, "that the GPU's system processor gave no answer", FIX_DRIVER},
    {120, 120, SEVERITY_FAULT, "an error in the GPU's system processor", FIX_DRIVER},
    {121, 121, SEVERITY_NOTE, "corrected errors on the link to its Grace CPU", FIX_NONE},
    {136, 136, SEVERITY_FAULT, "that a link failed to train", FIX_LINK},
    {137, 137, SEVERITY_NOTE, "a program's forbidden access over NVLink", FIX_PROGRAM},
    {140, 140, SEVERITY_FAULT, "a memory error that it could not recover from", FIX_RESET},
    {143, 143, SEVERITY_FAULT, "that the GPU failed to start", FIX_RESET},
    {144, 150, SEVERITY_WARNING, "an NVLink error", FIX_LINK},
    {154, 154, SEVERITY_WARNING, "that the GPU needs recovery", FIX_RESET},
    {155, 155, SEVERITY_FAULT, "an NVLink error", FIX_LINK},
    {156, 156, SEVERITY_WARNING, "that a failing part of the GPU is to be retired", FIX_RESET},
    {157, 157, SEVERITY_WARNING, "that a failing part of the GPU could not be retired", FIX_RESET},
    {158, 158, SEVERITY_FAULT, "a fatal timeout in the GPU", FIX_RESET},
    {160, 160, SEVERITY_WARNING, "that a memory channel is to be retired", FIX_RESET},
    {161, 161, SEVERITY_WARNING, "that a memory channel could not be retired", FIX_RESET},
    {171, 172, SEVERITY_FAULT, "a double-bit memory error", FIX_RESET},
};

static const Xid other_xid = {0, 0, SEVERITY_WARNING, "an error",
                              "Look the number up in NVIDIA's Xid catalogue."};

static const Xid *xid_numbered(int number)
{
    for (size_t i = 0; i < COUNT_OF(xids); i++)
        if (xids[i].first <= number && number <= xids[i].last)
            return &xids[i];
    return &other_xid;
}

/* {bus id: {number: how often}}; a log may repeat one line thousands of times. The cards that a
 * pasted line names become members of `pasted`. */
static json_t *count_by_card(const Report *report, const json_t *log, json_t *pasted)
{
    Origin of_log = fact_origin(report, report->host, HOST_XIDS);
    json_t *cards = json_object();
    for (size_t i = 0; i < json_array_size(log); i++) {
        const Facts *line = json_array_get(log, i);
        int number = member_int(line, "xid", 0);
        const char *bus_id = member_text(line, "bus_id") ? member_text(line, "bus_id") : "";
        if (number <= 0)
            continue;
        if (origin_from_json(json_object_get(line, "origin"), of_log).kind == ORIGIN_PASTE)
            member_set_flag(pasted, bus_id, true);
        if (!json_object_get(cards, bus_id))
            json_object_set_new(cards, bus_id, json_object());
        json_t *counts = json_object_get(cards, bus_id);
        AUTO_FREE char *key = text_format("%d", number);
        member_set_number(counts, key,
                          member_int(counts, key, 0) + fmax(1, member_int(line, "count", 1)));
    }
    return cards;
}

#define XIDS_LISTED 8

/* One finding a card: the gravest error leads, as the others mostly follow from it. */
static void report_card(Subject *subject, const char *bus_id, json_t *counts, Severity at_most)
{
    const char *key;
    json_t *count;
    int gravest = 0;
    json_object_foreach(counts, key, count) {
        int number = (int)strtol(key, NULL, 10);
        if (!gravest || xid_numbered(number)->severity > xid_numbered(gravest)->severity)
            gravest = number;
    }
    const Xid *xid = xid_numbered(gravest);
    Finding *finding =
        subject_find(subject, CAUSE_XID_ERROR, xid->severity < at_most ? xid->severity : at_most,
                     "the driver logged %s (Xid %d)", xid->meaning, gravest);
    finding_fix(finding, "%s", xid->fix);
    json_object_foreach(counts, key, count) {
        if (finding->evidence.count == XIDS_LISTED)
            break;
        double times = value_to_number(count);
        const char *meaning = xid_numbered((int)strtol(key, NULL, 10))->meaning;
        const char *whose = *bus_id ? " for " : "";
        if (times == 1)
            finding_evidence(finding, "Xid %s was logged once%s%s: %s.", key, whose, bus_id,
                             meaning);
        else
            finding_evidence(finding, "Xid %s was logged %.0f times%s%s: %s.", key, times, whose,
                             bus_id, meaning);
    }
}

void judge_xids(RuleContext *context)
{
    Subject *host = &context->host;
    const json_t *log = fact_get(host->facts, HOST_XIDS);
    if (!json_is_array(log)) {
        if (context->gpus.count > 0)
            subject_lacks_fact(host, CAUSE_XID_ERROR, HOST_XIDS);
        return;
    }
    json_auto_t *pasted = json_object();
    json_t *cards = count_by_card(context->report, log, pasted), *unclaimed = json_copy(cards),
           *counts;
    for (size_t i = 0; i < context->gpus.count; i++) {
        Subject *gpu = &context->gpus.items[i];
        const char *bus_id = gpu->device->bus_id;
        counts = bus_id ? json_object_get(cards, bus_id) : NULL;
        if (counts) {
            report_card(gpu, bus_id, counts, SEVERITY_FAULT);
            json_object_del(unclaimed, bus_id);
        } else if (bus_id || json_object_size(cards) == 0) {
            subject_rule_out(gpu, CAUSE_XID_ERROR, "The kernel log has no Xid line for it.");
        }
    }
    const char *bus_id;
    size_t reported = 0;
    json_object_foreach(unclaimed, bus_id, counts) {
        /* In gpuwhy's own reading such a card was not selected; a dead one shows on the bus. */
        bool unselected = context->gpus.count > 0 && !member_is_true(pasted, bus_id);
        if (reported++ < REPORT_MAX_DEVICES)
            report_card(host, bus_id, counts, unselected ? SEVERITY_NOTE : SEVERITY_FAULT);
    }
    json_decref(unclaimed);
    json_decref(cards);
}
