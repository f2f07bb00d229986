/* What the rules make of a comparison, as insights that are ready to be drawn. Any member may be
 * missing. Renderers neither rank nor classify: Diagnosis.slow_figures says which GPU is slow in
 * what, and a finding's `repeats_another` and `summary_in_evidence` what can be left unsaid. */
#pragma once

#include "model/sections/baseline.h"
#include "model/sections/fleet.h"
#include "model/sections/network.h"

/* One figure over a set of like GPUs, or over the pairs of ranks. Details:
 *   figure, title, unit, lower_is_better, headline, model, link, group (both, in words), count,
 *   lowest, median, highest, typical (of the good ones), threshold (beyond it is slow), limit,
 *   histogram [count]: equal bins from lowest to highest,
 *   slow_count, outliers [{host, device, value}]: the worst of the slow ones, worst first */
#define INSIGHT_DISTRIBUTION "fleet.distribution"

/* Different models side by side, the first being the yardstick. Details:
 *   models [name], rows [{figure, title, unit, headline, values, ratios, predicted}]; the last
 * three have a number for each model */
#define INSIGHT_CARDS "fleet.cards"

/* Sentences on what was compared and what was left out. Details: servers, gpus, skipped,
 * servers_with_problems */
#define INSIGHT_FLEET "fleet"

/* Sentences on what changed. Details:
 *   rows [{device, title, unit, before, after, change (the ratio less 1),
 *          outcome: "worse", "better" or "same", headline}]; a program's rows have no device */
#define INSIGHT_BASELINE "baseline"

/* Sentences on the network tests and the all-reduce. Details: ring_bandwidth, library_bandwidth
 * (both GB/s of bus bandwidth), limiting_hop [rank, rank] */
#define INSIGHT_NETWORK "network"
