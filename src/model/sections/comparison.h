/* How comparisons are kept in a report. Sections hold what was read or measured; insights hold
 * what the rules made of it, ready to be drawn. Any member may be missing. */
#pragma once

/* Many machines, each reduced to a summary:
 *   figures        [measurement id]: the order of every "values" and "limits" list
 *   kinds          [{name, variant, method, link, vbios, is_cpu, gentle, limits}], shared by GPUs
 *   finding_types  [{cause, severity, ignored, caused_by, machine, summary, evidence, fix}]; the
 *                  sentences are those of the first machine that had it, by position in "machines"
 *   machines       [{host_name, file, time, verdict, superseded, driver_version, kernel, cpu_model,
 *                    gpus: [{index, uuid, bus_id, kind, values}], findings: [{type, devices}]}]
 *   skipped        [{file or host_name, message}] */
#define SECTION_FLEET "fleet"

/* The earlier report that this one is held against:
 *   host_name, time, command, same_machine, host (facts), program,
 *   reports (how many of this machine `compare` was given),
 *   gpus  [{index, name, variant, uuid, bus_id, method, is_cpu, gentle, facts,
 *           index_now (where its UUID is in this report), replaced (by another card),
 *           figures: {id: {value, spread, limit}}}] */
#define SECTION_BASELINE "baseline"

/* What gpuwhy-mpi measured between its ranks:
 *   library, gpu_buffers_skipped (the reason),
 *   ranks      [{host_name, lost_in (the step in which it stopped answering)}], by rank
 *   pairs      [{ranks: [a, b], round, on_gpu, retest, latency_us, bandwidth (GB/s), failure,
 *                cpu_wait (the share of the time that either rank queued for a CPU)}]
 *   allreduce  {ranks (in ring order), bytes, ring_seconds, library_seconds, failure,
 *               wrong_ranks} */
#define SECTION_NETWORK "network"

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
