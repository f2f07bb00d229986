/* One GPU's launches, summed by kernel and launch shape in bounded memory. */
#pragma once

#include "model/facts.h"
#include "source/program/kernel_names.h"
#include "trace/ring.h"

typedef struct KernelStats KernelStats;

typedef struct {
    bool new_name; /* no kernel of this name was launched before */
    bool communicates;
} CountedKernel;

/* Release it with free(). */
KernelStats *kernel_stats_new(const KernelNames *names);
CountedKernel kernel_stats_add(KernelStats *stats, const TraceEvent *kernel);
/* Sets USE_KERNELS and USE_ALL_KERNEL_SECONDS. */
void kernel_stats_record(const KernelStats *stats, Facts *use);
