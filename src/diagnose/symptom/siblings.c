/* The odd one out among like GPUs. */
#include "diagnose/state.h"
#include "diagnose/symptom/rules.h"
#include "diagnose/thresholds.h"
#include "hardware/cards.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SYMPTOM "slow-sibling"

typedef struct {
    const char *id, *what, *symptom;
    double floor;
    bool over_link;
} Figure;

static const Figure figures[] = {
    {"memory.read", "memory reads", "slow-memory", SIBLING_MEMORY_FLOOR, false},
    {"memory.copy", "memory copies", "slow-memory", SIBLING_MEMORY_FLOOR, false},
    {"compute.fp32", "single-precision operations", "slow-compute", SIBLING_COMPUTE_FLOOR, false},
    {"host.to_device", "copies to it", "slow-host-copy", SIBLING_COPY_FLOOR, true},
    {"host.from_device", "copies from it", "slow-host-copy", SIBLING_COPY_FLOOR, true},
    {"host.to_device.pageable", "pageable copies to it", "slow-host-copy", SIBLING_PAGEABLE_FLOOR,
     true},
    {"host.from_device.pageable", "pageable copies from it", "slow-host-copy",
     SIBLING_PAGEABLE_FLOOR, true},
};

/* Causes that can slow one card of several by too little for a symptom of its own. */
static const char *const card_causes[] = {"shared-gpu",  "power-brake", "thermal-slowdown",
                                          "hw-slowdown", "clock-limit", "power-limit",
                                          NULL};
static const char *const link_causes[] = {"pcie-width", "pcie-speed", "pcie-errors", "remote-numa",
                                          NULL};

typedef struct {
    Subject *gpu;
    const char *name;
    int sms;
    bool compared;
    Finding *finding;
} Member;

static int compare_kinds(const Member *a, const Member *b)
{
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (a->sms > b->sms) - (a->sms < b->sms);
}

static int compare_members(const void *a, const void *b)
{
    const Member *left = a, *right = b;
    int by_kind = compare_kinds(left, right);
    return by_kind ? by_kind : (left->gpu > right->gpu) - (left->gpu < right->gpu);
}

static const Measurement *best_of(const Subject *gpu, const char *id)
{
    const Measurement *best = NULL;
    FOR_EACH(figure, gpu->measurements)
        if (text_equal(figure->id, id) && measurement_is_plain(figure) &&
            (!best || figure->value > best->value))
            best = figure;
    return best;
}

/* The figure over what this card, in this slot and with this buffer, can be expected to reach. */
static double score_of(const Subject *gpu, const Figure *figure, const Measurement *measurement,
                       bool by_limit)
{
    double score = measurement->value / size_leaves(measurement);
    if (text_starts_with(figure->id, "memory.") && state_ecc_costs(gpu))
        score /= ECC_LEAVES;
    return by_limit ? score / measurement->limit : score;
}

static void tie_to_causes(const Subject *gpu, const Figure *figure, Finding *finding)
{
    const Finding *symptom = subject_finding(gpu, figure->symptom);
    if (symptom) {
        finding->explains = fmin(finding->explains, symptom->explains);
        FOR_EACH(cause, symptom->caused_by)
            strings_add_once(&finding->caused_by, cause);
        if (symptom->caused_by.count == 0)
            strings_add_once(&finding->caused_by, symptom->cause);
        return;
    }
    for (const char *const *id = figure->over_link ? link_causes : card_causes; *id; id++) {
        const Finding *cause = subject_finding(gpu, *id);
        if (cause && cause->severity > SEVERITY_NOTE)
            strings_add_once(&finding->caused_by, *id);
    }
}

static void report_odd(Member *member, const Figure *figure, const Measurement *own, double share)
{
    Subject *gpu = member->gpu;
    if (!member->finding)
        member->finding =
            subject_find(gpu, SYMPTOM, *member->name ? SEVERITY_WARNING : SEVERITY_NOTE,
                         "%s run at %.0f%% of its siblings' speed", figure->what, 100 * share);
    finding_evidence(member->finding, "%c%s: %s %s, against %s %s on its like.",
                     toupper((unsigned char)figure->what[0]), figure->what + 1,
                     text_figure(own->value).text, own->unit, text_figure(own->value / share).text,
                     own->unit);
    tie_to_causes(gpu, figure, member->finding);
}

static void judge_figure(Member *members, size_t count, const Figure *figure)
{
    AUTO_FREE const Measurement **own = alloc_zeroed(count, sizeof *own);
    AUTO_FREE double *scores = alloc_zeroed(count, sizeof *scores);
    /* The CPU, not the link, sets the speed of pageable copies. */
    bool by_limit = !text_contains(figure->id, "pageable");
    for (size_t i = 0; i < count; i++) {
        own[i] = best_of(members[i].gpu, figure->id);
        if (own[i] && size_leaves(own[i]) < SIZE_LEAVES_FLOOR)
            own[i] = NULL;
        by_limit &= !own[i] || known(own[i]->limit);
    }
    size_t scored = 0;
    for (size_t i = 0; i < count; i++)
        if (own[i])
            scores[scored++] = score_of(members[i].gpu, figure, own[i], by_limit);
    if (scored < 2)
        return;
    /* The upper median: the better of two, and a sound one while at most half are slow. No card is
     * held to more than its limit, which a cache or a factory overclock lets a sibling pass. */
    numbers_sort(scores, scored);
    double typical = by_limit ? fmin(scores[scored / 2], 1) : scores[scored / 2];

    for (size_t i = 0; i < count; i++) {
        if (!own[i])
            continue;
        Subject *gpu = members[i].gpu;
        double score = score_of(gpu, figure, own[i], by_limit);
        members[i].compared = true;
        if (*members[i].name && (gpu->pasted || !figure->over_link))
            subject_judged(gpu);
        if (score <
            typical * (gpu->pasted ? fmin(figure->floor, SIBLING_PASTED_FLOOR) : figure->floor))
            report_odd(&members[i], figure, own[i], score / scores[scored / 2]);
    }
}

static void advise(const Subject *gpu, Finding *finding)
{
    const Finding *cause =
        finding->caused_by.count ? subject_finding(gpu, finding->caused_by.items[0]) : NULL;
    if (cause && !text_starts_with(cause->cause, "slow-")) {
        text_assign(&finding->fix, cause->fix);
        return;
    }
    if (!gpu->device->name)
        finding_evidence(finding, "The cards' models are not known, and may differ.");
    finding_fix(finding, "Swap it with a sibling to see whether the card or the slot is slow. If "
                         "every such server shows it, try another driver.");
    FOR_EACH(relay, gpu->measurements)
        if (text_equal(relay->id, "host.to_device.relay") && relay->devices.count == 2 &&
            relay->value * SIBLING_COPY_FLOOR > subject_value(gpu, "host.to_device"))
            finding_evidence(finding, "Copies relayed through GPU %d reach %s GB/s.",
                             relay->devices.items[1], text_figure(relay->value).text);
}

static void conclude(const Member *member, size_t like_count)
{
    if (member->finding)
        advise(member->gpu, member->finding);
    else if (member->compared)
        subject_rule_out(member->gpu, SYMPTOM, "It is as fast as its like.");
    else if (like_count < 2)
        subject_skip(member->gpu, SYMPTOM, "no like GPU");
    else
        subject_lacks_figure(member->gpu, SYMPTOM, "bandwidth");
}

void judge_siblings(Machine *machine)
{
    LIST(Member) members = {0};
    for (size_t i = 0; i < machine->gpus.count; i++) {
        Subject *gpu = &machine->gpus.items[i];
        const char *name = gpu->device->name;
        if (card_is_vgpu(gpu->device))
            subject_skip(gpu, SYMPTOM, "a vGPU's share of its card varies");
        else if (gpu->doubled)
            subject_skip(gpu, SYMPTOM, "the card was selected twice");
        else
            LIST_ADD(members, (Member){.gpu = gpu,
                                       .name = name ? name : "",
                                       .sms = fact_int(gpu->facts, FACT_SM_COUNT, 0)});
    }
    if (members.count > 1)
        qsort(members.items, members.count, sizeof *members.items, compare_members);
    for (size_t start = 0, end = 0; start < members.count; start = end) {
        while (end < members.count &&
               compare_kinds(&members.items[start], &members.items[end]) == 0)
            end++;
        for (size_t i = 0; i < COUNT_OF(figures) && end - start > 1; i++)
            judge_figure(members.items + start, end - start, &figures[i]);
        for (size_t i = start; i < end; i++)
            conclude(&members.items[i], end - start);
    }
    free(members.items);
}
