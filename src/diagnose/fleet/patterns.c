#include "diagnose/fleet/patterns.h"

#include "diagnose/thresholds.h"

#include <stdlib.h>

/* Each search is a pass over the case, and few fleets have more slow versions than this. */
#define MOST_VERSION_PATTERNS 3
#define MOST_LEADS 2

const char *const trait_titles[TRAIT_COUNT] = {"driver", "VBIOS", "kernel", "CPU"};

bool case_is_slow(const Case *trial, const FleetGpu *gpu)
{
    return gpu->alarms[trial->symptom] || gpu_slowest_figure(gpu, trial->symptom) >= 0;
}

void case_leave_open(const Case *trial, CauseId cause, const char *lead, const char *step)
{
    diagnosis_not_checked(trial->diagnosis, cause, NO_DEVICE, "too few servers to be sure");
    if (trial->leads->count < MOST_LEADS)
        strings_add_once(trial->leads, lead);
    suggest_next(trial->diagnosis, step);
}

typedef struct {
    FleetGpu *gpu;
    int figure;      /* -1 if it is below only its limit */
    double standing; /* 1 then */
} Member;

static int worst_first(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing < b->standing ? -1 : 1;
    return (a->gpu > b->gpu) - (a->gpu < b->gpu);
}

void case_explain(const Case *trial, Finding *finding)
{
    LIST(Member) members = {0};
    FOR_EACH(gpu, trial->gpus) {
        int figure = gpu_slowest_figure(gpu, trial->symptom);
        if (case_is_slow(trial, gpu))
            LIST_ADD(members,
                     (Member){gpu, figure, figure < 0 ? 1 : gpu_standing(gpu, (size_t)figure)});
    }
    if (members.count == 0)
        return;
    qsort(members.items, members.count, sizeof *members.items, worst_first);
    Member usual = members.items[members.count / 2];
    if (usual.figure >= 0) {
        AUTO_FREE char *standing = describe_standing(usual.gpu, (size_t)usual.figure);
        finding_evidence(finding, "A typical one, GPU %d of %s, has %s.", usual.gpu->index,
                         usual.gpu->server->label, standing);
    }

    json_auto_t *listed = json_object();
    FOR_EACH(member, members) {
        member.gpu->explained[trial->symptom] |=
            member.standing >= PATTERN_EXPLAINS_DOWN_TO * usual.standing;
        const char *label = member.gpu->server->label;
        if (!member_known(listed, label))
            strings_add(&finding->hosts, label);
        member_set_flag(listed, label, true);
        if (finding->devices.count < REPORT_MAX_DEVICES)
            indices_add_once(&finding->devices, member.gpu->index);
    }
    indices_sort(&finding->devices);
    free(members.items);
}

static bool was_tested(const FleetGpu *gpu, FleetSymptom symptom)
{
    bool measured = false;
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        measured |= fleet_figures[figure].symptom == symptom && known(gpu->values[figure]);
    return measured && gpu->counts && !gpu->waived[symptom];
}

static void search(Case *trial)
{
    size_t slow = 0;
    FOR_EACH(gpu, trial->gpus)
        slow += case_is_slow(trial, gpu);
    if (slow == 0 ||
        trial->gpus.items[0]->server == trial->gpus.items[trial->gpus.count - 1]->server)
        return;
    if (slow == trial->gpus.count) {
        AUTO_FREE char *step = text_format(
            "Every %s has slow %s, so no server shows what is wrong. Change one thing on one of "
            "them, such as the driver, and compare again.",
            trial->gpus.items[0]->name, fleet_symptoms[trial->symptom].subject);
        bool has_cause = true;
        FOR_EACH(gpu, trial->gpus)
            has_cause &=
                json_array_size(json_object_get(gpu->alarms[trial->symptom], "caused_by")) > 0;
        if (!has_cause)
            suggest_next(trial->diagnosis, step);
        return;
    }
    for (int found = 0; found < MOST_VERSION_PATTERNS; found++) {
        Case bad = {
            .symptom = trial->symptom, .diagnosis = trial->diagnosis, .leads = trial->leads};
        const Finding *version = find_version_pattern(trial, &bad);
        if (version)
            find_position_pattern(&bad, version);
        free(bad.gpus.items);
        if (!version)
            break;
    }
    find_position_pattern(trial, NULL);
}

static bool is_undecided(const Diagnosis *diagnosis, CauseId cause)
{
    FOR_EACH(entry, diagnosis->not_checked)
        if (entry->cause == cause)
            return false;
    return !diagnosis_lookup(diagnosis, cause, NO_DEVICE);
}

static void rule_out_the_rest(const Fleet *fleet, Diagnosis *diagnosis)
{
    bool versions_differ = false, several_positions = false;
    FOR_EACH(group, fleet->groups)
        for (size_t i = 1; i < group->count; i++) {
            const FleetGpu *a = group->gpus[i - 1], *b = group->gpus[i];
            several_positions |= a->index != b->index;
            for (size_t trait = 0; trait < VERSION_COUNT && !versions_differ; trait++)
                versions_differ = a->traits[trait] && b->traits[trait] &&
                                  !text_equal(a->traits[trait], b->traits[trait]);
        }
    if (several_positions && is_undecided(diagnosis, CAUSE_POSITION_PATTERN))
        diagnosis_rule_out(diagnosis, CAUSE_POSITION_PATTERN, NO_DEVICE,
                           "No position is slow on most servers while the others are fine.");
    if (fleet->groups.count == 0 || !is_undecided(diagnosis, CAUSE_VERSION_PATTERN))
        return;
    if (versions_differ)
        diagnosis_rule_out(diagnosis, CAUSE_VERSION_PATTERN, NO_DEVICE,
                           "No driver, VBIOS or kernel version parts slow servers from good ones.");
    else
        diagnosis_not_checked(diagnosis, CAUSE_VERSION_PATTERN, NO_DEVICE, "no versions differ");
}

void find_patterns(Fleet *fleet, Diagnosis *diagnosis, Strings *leads)
{
    AUTO_FREE Case *cases = alloc_zeroed(fleet->model_count, sizeof *cases);
    for (FleetSymptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++) {
        for (size_t model = 0; model < fleet->model_count; model++)
            cases[model] = (Case){.symptom = symptom, .diagnosis = diagnosis, .leads = leads};
        for (size_t i = 0; i < fleet->gpu_count; i++)
            if (was_tested(&fleet->gpus[i], symptom))
                LIST_ADD(cases[fleet->gpus[i].model].gpus, &fleet->gpus[i]);
        for (size_t model = 0; model < fleet->model_count; model++) {
            search(&cases[model]);
            free(cases[model].gpus.items);
        }
    }
    rule_out_the_rest(fleet, diagnosis);
}
