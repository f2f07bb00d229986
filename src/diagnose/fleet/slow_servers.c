/* slow-server: the GPUs that are below their like and that no pattern explains. */
#include "diagnose/fleet/rules.h"

#include <stdlib.h>

#define NAMED_SERVERS 3

typedef struct {
    const FleetGpu *worst;
    size_t figure;
    Indices devices;
    Strings causes; /* as its own report names them */
    bool unexplained;
} SlowServer;

char *describe_standing(const FleetGpu *gpu, size_t figure)
{
    double value = gpu->values[figure], typical = gpu->groups[figure]->typical;
    return text_format("%s %s %s, %s the %s of its like", fleet_figures[figure].title,
                       text_figure(value).text, fleet_figures[figure].unit,
                       figure_gap(value, typical).text, text_figure(typical).text);
}

static double standing_of(const SlowServer *server)
{
    return gpu_standing(server->worst, server->figure);
}

static int worst_first(const void *left, const void *right)
{
    const SlowServer *a = left, *b = right;
    if (standing_of(a) != standing_of(b))
        return standing_of(a) < standing_of(b) ? -1 : 1;
    return (a->worst > b->worst) - (a->worst < b->worst);
}

static void note_slow_gpu(SlowServer *slow, const FleetGpu *gpu, size_t figure)
{
    if (!fleet_figures[figure].whole_server)
        indices_add_once(&slow->devices, gpu->index);
    if (!slow->worst || gpu_standing(gpu, figure) < standing_of(slow)) {
        slow->worst = gpu;
        slow->figure = figure;
    }
    const json_t *causes = json_object_get(gpu->alarms[fleet_figures[figure].symptom], "caused_by");
    slow->unexplained |= json_array_size(causes) == 0;
    for (size_t i = 0; i < json_array_size(causes) && i < SYMPTOM_COUNT; i++)
        if (json_is_string(json_array_get(causes, i)))
            strings_add_once(&slow->causes, json_string_value(json_array_get(causes, i)));
}

static SlowServer examine(const Server *server)
{
    SlowServer slow = {0};
    for (size_t i = 0; i < server->gpu_count; i++)
        for (FleetSymptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++) {
            int figure = gpu_slowest_figure(&server->gpus[i], symptom);
            if (figure >= 0 && !server->gpus[i].explained[symptom])
                note_slow_gpu(&slow, &server->gpus[i], (size_t)figure);
        }
    return slow;
}

static void name_server(Finding *finding, const SlowServer *slow)
{
    AUTO_FREE char *gpus = indices_describe(&slow->devices);
    AUTO_FREE char *standing = describe_standing(slow->worst, slow->figure);
    AUTO_FREE char *causes = strings_join(&slow->causes, ", ");
    finding_evidence(finding, "%s%s%s: %s%s%s%s.", slow->worst->server->label, *gpus ? ", " : "",
                     gpus, standing, *causes ? " (" : "", causes, *causes ? ")" : "");
}

static bool names_a_cause(const Fleet *fleet, const FleetGpu *gpu)
{
    const json_t *findings = json_object_get(gpu->server->json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *type = fleet_finding_type(fleet, json_array_get(findings, i));
        if (type && !text_starts_with(member_text(type, "cause"), "slow-") &&
            fleet_finding_covers(json_array_get(findings, i), gpu->index))
            return true;
    }
    return false;
}

static void advise(const Fleet *fleet, Finding *finding, const SlowServer *slow, size_t count)
{
    const FleetGpu *puzzle = NULL;
    bool all_explained = true;
    for (size_t i = 0; i < count; i++) {
        all_explained &= !slow[i].unexplained;
        if (!puzzle && !names_a_cause(fleet, slow[i].worst))
            puzzle = slow[i].worst;
    }
    if (puzzle)
        finding_fix(
            finding,
            "Run `gpuwhy check --deep` on %s. If it names no cause, swap GPU %d with a good "
            "card and compare the reports from before and after.",
            puzzle->server->label, puzzle->index);
    else
        finding_fix(finding, "Start with the other findings for %s.",
                    count > 1 ? "these servers" : "this server");
    for (size_t i = 0; i < count && all_explained; i++)
        FOR_EACH(id, slow[i].causes) {
            CauseId cause = cause_named(id);
            if (cause)
                causes_add_once(&finding->caused_by, cause);
        }
}

static Finding *report_slow(const SlowServer *slow, size_t count, Diagnosis *diagnosis,
                            const Strings *leads)
{
    AUTO_FREE char *standing = describe_standing(slow->worst, slow->figure);
    AUTO_FREE char *lead =
        count > 1 ? text_format("the worst, %s, has ", slow->worst->server->label) : text_copy("");
    Finding *finding = diagnosis_find(diagnosis, CAUSE_SLOW_SERVER, SEVERITY_WARNING, NO_DEVICE,
                                      "%s%s", lead, standing);
    for (size_t i = 0; i < count; i++) {
        strings_add(&finding->hosts, slow[i].worst->server->label);
        FOR_EACH(index, slow[i].devices)
            if (finding->devices.count < REPORT_MAX_DEVICES)
                indices_add_once(&finding->devices, index);
        if (i < NAMED_SERVERS)
            name_server(finding, &slow[i]);
    }
    indices_sort(&finding->devices);
    if (count > NAMED_SERVERS)
        finding_evidence(finding, "%s more; --csv lists every GPU.",
                         counted(count - NAMED_SERVERS).text);
    FOR_EACH(sentence, *leads)
        finding_evidence(finding, "%s", sentence);
    return finding;
}

void find_slow_servers(const Fleet *fleet, Diagnosis *diagnosis, const Strings *leads)
{
    LIST(SlowServer) slow = {0};
    for (size_t i = 0; i < fleet->server_count; i++) {
        SlowServer server = examine(&fleet->servers[i]);
        if (server.worst)
            LIST_ADD(slow, server);
    }
    size_t below = 0;
    FOR_EACH(group, fleet->groups)
        below += group->slow_count;

    if (slow.count > 0) {
        qsort(slow.items, slow.count, sizeof *slow.items, worst_first);
        advise(fleet, report_slow(slow.items, slow.count, diagnosis, leads), slow.items,
               slow.count);
    } else if (fleet->groups.count == 0) {
        diagnosis_not_checked(diagnosis, CAUSE_SLOW_SERVER, NO_DEVICE,
                              "no two servers have like GPUs measured alike");
    } else if (below == 0) {
        diagnosis_rule_out(diagnosis, CAUSE_SLOW_SERVER, NO_DEVICE,
                           "Every figure is within its margin of like GPUs on other servers.");
    }
    FOR_EACH(server, slow) {
        indices_clear(&server.devices);
        strings_clear(&server.causes);
    }
    free(slow.items);
}
