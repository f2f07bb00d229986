#include "model/sections/bench.h"

#define SECTION_BENCH "bench"
#define BENCH_PROBES "probes"

void bench_add_probe(Report *report, const char *name)
{
    member_append(report_section(report, SECTION_BENCH), BENCH_PROBES, value_of_text(name));
}

static bool lists(const Report *report, const char *name)
{
    return member_lists(json_object_get(report->sections, SECTION_BENCH), BENCH_PROBES, name);
}

bool bench_has_probe(const Report *report, ProbeId probe)
{
    return lists(report, probe_catalog[probe].name);
}

bool bench_has_incident(const Report *report, const Incident *incident)
{
    return lists(report, incident->step);
}
