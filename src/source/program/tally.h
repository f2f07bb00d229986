/* One GPU's launches, summed by kernel and launch shape in bounded memory. */
#pragma once

#include "model/facts.h"
#include "source/program/kernel_names.h"
#include "trace/ring.h"

typedef struct Tally Tally;

typedef struct {
    bool new_name; /* no kernel of this name was launched before */
    bool communicates;
} Counted;

/* Release it with free(). */
Tally *tally_new(const KernelNames *names);
Counted tally_add(Tally *tally, const TraceEvent *kernel);
/* Sets USE_KERNELS and USE_ALL_KERNEL_SECONDS. */
void tally_record(const Tally *tally, Facts *use);
