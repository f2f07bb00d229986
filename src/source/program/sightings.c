#include "source/program/sightings.h"

#include "model/sections/program.h"

#include <stdlib.h>

#define MOST_SIGHTINGS 1024

static int pid_of(const json_t *process)
{
    return member_int(process, "pid", -1);
}

static Sighting *sighting_of(Sightings *sightings, json_t *process, double time)
{
    for (size_t i = 0; i < sightings->count; i++)
        if (pid_of(sightings->items[i].process) == pid_of(process))
            return &sightings->items[i];
    if (sightings->count == MOST_SIGHTINGS)
        return NULL;
    LIST_ADD(*sightings, (Sighting){.process = json_incref(process), .seen.from = time});
    return &sightings->items[sightings->count - 1];
}

void sightings_add(Sightings *sightings, const json_t *processes, const Indices *descendants,
                   double time)
{
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        Sighting *sighting = sighting_of(sightings, process, time);
        if (!sighting)
            continue;
        sighting->seen.to = time;
        sighting->summed_percent += fmax(0, member_number(process, PROCESS_SM_PERCENT));
        sighting->percent_readings += member_known(process, PROCESS_SM_PERCENT);
        sighting->descendant |= indices_contain(descendants, pid_of(process));
        if (member_number(process, "memory_bytes") >
            member_number(sighting->process, "memory_bytes"))
            member_set_number(sighting->process, "memory_bytes",
                              member_number(process, "memory_bytes"));
    }
}

void sightings_clear(Sightings *sightings)
{
    FOR_EACH(sighting, *sightings)
        json_decref(sighting.process);
    free(sightings->items);
    *sightings = (Sightings){0};
}

static bool is_recognized(const Sighting *sighting, const Indices *traced)
{
    return sighting->descendant || indices_contain(traced, pid_of(sighting->process));
}

bool sightings_recognize(const Sightings *sightings, const Indices *traced)
{
    FOR_EACH(sighting, *sightings)
        if (is_recognized(&sighting, traced))
            return true;
    return false;
}

/* Under a foreign numbering, only the time at which it appeared can rule a process out. */
static bool may_be_programs(const Sighting *sighting, const Kin *kin)
{
    return !kin->numbers_agree && !(sighting->seen.from < kin->first_contact) &&
           !text_equal(member_text(sighting->process, "kind"), "graphics");
}

bool sightings_include_program(const Sightings *sightings, const Kin *kin)
{
    FOR_EACH(sighting, *sightings)
        if (is_recognized(&sighting, kin->traced) || may_be_programs(&sighting, kin))
            return true;
    return false;
}

static json_t *describe(const Sighting *sighting, Span span)
{
    json_t *process = json_deep_copy(sighting->process);
    double present = fmin(sighting->seen.to, span.to) - fmax(sighting->seen.from, span.from);
    json_object_del(process, PROCESS_SM_PERCENT);
    member_set_number(process, PROCESS_SM_PERCENT,
                      round(sighting->summed_percent / sighting->percent_readings * present /
                            (span.to - span.from)));
    return process;
}

json_t *sightings_of_others(const Sightings *sightings, const Kin *kin, Span span)
{
    if (!kin->numbers_agree && isnan(kin->first_contact))
        return NULL;
    json_t *others = json_array();
    size_t unplaced = kin->traced->count;
    FOR_EACH(sighting, *sightings) {
        /* The MPS server works on its clients' behalf. */
        if (is_recognized(&sighting, kin->traced) ||
            text_contains(member_text(sighting.process, "process_name"), "nvidia-cuda-mps"))
            continue;
        if (unplaced > 0 && may_be_programs(&sighting, kin))
            unplaced--;
        else if (sighting.seen.from <= span.to && sighting.seen.to >= span.from)
            json_array_append_new(others, describe(&sighting, span));
    }
    return others;
}

double sightings_last_arrival(const Sightings *sightings, const json_t *processes)
{
    double last = NAN;
    for (size_t i = 0; i < json_array_size(processes); i++)
        FOR_EACH(sighting, *sightings)
            if (pid_of(sighting.process) == pid_of(json_array_get(processes, i)))
                last = fmax(last, sighting.seen.from);
    return last;
}
