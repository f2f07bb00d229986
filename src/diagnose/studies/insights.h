/* What the curves of `gpuwhy bench` show, in sentences. One function for each probe. */
#pragma once

#include "diagnose/thresholds.h"
#include "model/cache_levels.h"

/* Adds to the insight; nothing if the probe's measurements are missing. `report` holds only the
 * device's own measurements and incidents. The first sentence is the one that a short report keeps.
 */
typedef void Explain(const Report *report, const Device *device, Insight *insight);
Explain explain_latency, explain_inflight, explain_blocks, explain_launch, explain_memory,
    explain_host, explain_indexing, explain_linalg;

/* The clause that stands for the insight in the answer. */
void insight_headline(Insight *insight, const char *clause, ...) PRINTF_LIKE(2);
/* An x worth pointing out on the curves with this id. Does nothing if it is not known. */
void insight_mark(Insight *insight, FigureId id, double x, const char *label);
/* Adds the levels to details.levels, and marks their steps. */
void insight_levels(Insight *insight, FigureId id, const CacheLevels *levels);
