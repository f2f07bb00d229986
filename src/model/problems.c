#include "model/problems.h"

#include <stdlib.h>

/* A graver finding is never shown beneath a milder one. */
static bool brings_about(const Finding *cause, const Finding *effect)
{
    return cause->severity >= effect->severity && findings_overlap(cause, effect) &&
           causes_contain(&effect->caused_by, cause->cause);
}

static Problem *problem_behind(const Problems *problems, const Finding *effect)
{
    for (size_t i = 0; i < problems->count; i++) {
        Problem *problem = &problems->items[i];
        if (brings_about(problem->lead, effect))
            return problem;
        FOR_EACH(other, problem->effects)
            if (brings_about(other, effect))
                return problem;
    }
    return NULL;
}

Problems problems_of(const Diagnosis *diagnosis)
{
    /* Causes are found before their symptoms, and sorting by severity keeps that order. */
    Problems problems = {0};
    FOR_EACH(finding, diagnosis->findings) {
        if (finding->hosts.count > 0)
            continue;
        Problem *problem =
            finding->caused_by.count && problems.count ? problem_behind(&problems, finding) : NULL;
        if (problem)
            LIST_ADD(problem->effects, finding);
        else
            LIST_ADD(problems, (Problem){.lead = finding});
    }
    return problems;
}

static bool same_hosts(const Finding *a, const Finding *b)
{
    bool same = a->hosts.count == b->hosts.count;
    for (size_t i = 0; same && i < a->hosts.count; i++)
        same = text_equal(a->hosts.items[i], b->hosts.items[i]);
    return same;
}

/* A fleet's symptom goes beneath its cause where the two are on the same servers. */
static void add_fleet_finding(Problems *problems, const Finding *finding)
{
    for (size_t i = 0; i < problems->count && finding->caused_by.count > 0; i++) {
        const Finding *lead = problems->items[i].lead;
        if (lead->severity >= finding->severity && same_hosts(lead, finding) &&
            causes_contain(&finding->caused_by, lead->cause)) {
            LIST_ADD(problems->items[i].effects, finding);
            return;
        }
    }
    LIST_ADD(*problems, (Problem){.lead = finding});
}

void problems_add_fleet(Problems *problems, const Diagnosis *diagnosis)
{
    FOR_EACH(finding, diagnosis->findings)
        if (finding->hosts.count > 0)
            add_fleet_finding(problems, finding);
}

void problems_clear(Problems *problems)
{
    FOR_EACH(problem, *problems)
        free(problem.effects.items);
    free(problems->items);
    *problems = (Problems){0};
}
