/* The "bench" section, {probes: [name]}: the probes that `gpuwhy bench` set out to run. */
#pragma once

#include "model/report.h"

void bench_add_probe(Report *report, const char *name);
bool bench_has_probe(const Report *report, ProbeId probe);
/* Whether it befell one of those probes as a whole. */
bool bench_has_incident(const Report *report, const Incident *incident);
