/* Where one GPU's time went: adds up kernels and copies from any number of streams and processes,
 * in any order, so that each moment counts once. Its memory is bounded. */
#pragma once

#include "source/program/kernel_stats.h"

typedef struct GpuTimeline GpuTimeline;

/* By clock_seconds(). */
typedef struct {
    double first_work, steady_from, steady_to;
    double late_events; /* came after their time had been added up, and so count only in part */
} RunPhases;

GpuTimeline *gpu_timeline_new(const KernelNames *names);
void gpu_timeline_free(GpuTimeline *timeline);
/* Takes a kernel or a copy. */
void gpu_timeline_add(GpuTimeline *timeline, const TraceEvent *event);
/* Sets the USE_* facts that come from the trace. Needs at least one event. */
RunPhases gpu_timeline_record(GpuTimeline *timeline, Facts *use);
