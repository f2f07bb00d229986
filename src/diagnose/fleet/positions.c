/* position-pattern: the same GPU of most servers is slow, and its siblings are not. */
#include "diagnose/fleet/patterns.h"
#include "diagnose/thresholds.h"

#include <stdlib.h>

typedef struct {
    size_t servers, slow;
} Position;

/* A server counts if it has a GPU that is fine; one that is slow throughout favours no position. */
static void tally(const Case *trial, Position *positions)
{
    FleetGpu *const *gpus = trial->gpus.items;
    for (size_t start = 0, end; start < trial->gpus.count; start = end) {
        size_t slow = 0;
        for (end = start; end < trial->gpus.count && gpus[end]->server == gpus[start]->server;
             end++)
            slow += case_is_slow(trial, gpus[end]);
        for (size_t i = start; i < end && slow < end - start && end - start > 1; i++)
            if (gpus[i]->index < REPORT_MAX_DEVICES) {
                positions[gpus[i]->index].servers++;
                positions[gpus[i]->index].slow += case_is_slow(trial, gpus[i]);
            }
    }
}

/* How often unrelated faults on `servers` servers would all pick the same positions. */
static double chance_of(size_t positions, size_t picked, size_t servers)
{
    double ways = 1;
    for (size_t i = 0; i < picked; i++)
        ways *= (double)(positions - i) / (double)(i + 1);
    return pow(ways, 1.0 - servers);
}

static void advise(Finding *finding, const Case *members, const Finding *version)
{
    if (version) {
        causes_add_once(&finding->caused_by, version->cause);
        finding_fix(finding, "%s", version->fix);
        return;
    }
    const char *driver = NULL;
    bool several_drivers = false;
    FOR_EACH(gpu, members->gpus) {
        const char *own = case_is_slow(members, gpu) ? gpu->traits[TRAIT_DRIVER] : NULL;
        several_drivers |= own && driver && !text_equal(own, driver);
        driver = own ? own : driver;
    }
    if (several_drivers) {
        finding_evidence(finding, "It shows under several drivers, which points to the design.");
        finding_fix(finding, "See how that slot is wired with `gpuwhy topo`. To confirm, swap two "
                             "cards on one server: the slowness should stay with the slot.");
        return;
    }
    if (driver)
        finding_evidence(finding, "All of them run driver %s, so driver or design is still open.",
                         driver);
    finding_fix(finding,
                "Upgrade the driver on one server and compare again. If it stays slow, see "
                "how that slot is wired with `gpuwhy topo`. Replacing cards will not help.");
}

static void report_positions(const Case *trial, const Indices *suspects, Position weakest,
                             const Finding *version)
{
    Case members = {.symptom = trial->symptom};
    FOR_EACH(gpu, trial->gpus)
        if (indices_contain(suspects, gpu->index))
            LIST_ADD(members.gpus, gpu);
    AUTO_FREE char *gpus = indices_describe(suspects);
    Finding *finding = diagnosis_find(
        trial->diagnosis, CAUSE_POSITION_PATTERN, SEVERITY_WARNING, NO_DEVICE,
        "%s %s slow %s on %s of %s %sservers: suspect the design or the software, not a card", gpus,
        suspects->count > 1 ? "have" : "has", fleet_symptoms[trial->symptom].subject,
        counted(weakest.slow).text, counted(weakest.servers).text, version ? "such " : "");
    case_explain(&members, finding);
    advise(finding, &members, version);
    free(members.gpus.items);
}

void find_position_pattern(const Case *trial, const Finding *version)
{
    /* A path between GPUs has no one position. */
    if (trial->symptom == SYMPTOM_PEER || trial->symptom == SYMPTOM_COLLECTIVE)
        return;
    AUTO_FREE Position *positions = alloc_zeroed(REPORT_MAX_DEVICES, sizeof *positions);
    tally(trial, positions);

    AUTO_INDICES Indices suspects = {0};
    Position rest = {0}, weakest = {0};
    size_t used = 0;
    for (int index = 0; index < REPORT_MAX_DEVICES; index++) {
        Position position = positions[index];
        used += position.servers > 0;
        if (position.slow > 1 && position.slow > PATTERN_POSITION_SLOW_SHARE * position.servers) {
            LIST_ADD(suspects, index);
            weakest = suspects.count == 1 || position.slow < weakest.slow ? position : weakest;
        } else {
            rest.servers += position.servers;
            rest.slow += position.slow;
        }
    }
    if (suspects.count == 0 || rest.slow >= PATTERN_REST_SLOW_SHARE * rest.servers)
        return;
    if (chance_of(used, suspects.count, weakest.slow) <= PATTERN_POSITION_CHANCE) {
        report_positions(trial, &suspects, weakest, version);
        return;
    }
    AUTO_FREE char *gpus = indices_describe(&suspects);
    AUTO_FREE char *lead =
        text_format("It is %s on %zu of %zu servers, too few to rule out chance.", gpus,
                    weakest.slow, weakest.servers);
    AUTO_FREE char *step =
        text_format("On one server, swap GPU %d with a good card and compare the "
                    "reports from before and after; or check more servers.",
                    suspects.items[0]);
    case_leave_open(trial, CAUSE_POSITION_PATTERN, lead, step);
}
