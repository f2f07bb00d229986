/* One GPU's launches, summed by kernel and launch shape in bounded memory. */
#pragma once

#include "base/map.h"
#include "model/facts.h"
#include "source/timeline/events.h"

/* Zeroed, it is empty. */
typedef struct {
    Map shapes, names;
    double seconds;
} KernelStats;

typedef struct {
    bool new_name; /* no kernel of this name was launched before */
    bool communicates;
} CountedKernel;

CountedKernel kernel_stats_add(KernelStats *stats, const GpuOperation *kernel);
/* Sets USE_KERNELS and USE_ALL_KERNEL_SECONDS, with each sum multiplied by `scale`. */
void kernel_stats_record(const KernelStats *stats, double scale, Facts *use);
void kernel_stats_clear(KernelStats *stats);
