/* The parts of judging a `tune` report. */
#pragma once

#include "model/sections/tune.h"

typedef struct {
    const Device *device;
    const TuneSetup *setup;
    Diagnosis *diagnosis;
    const TuneResults *results;
} SweptGpu;

/* What is wrong with the kernels. */
void tune_find_flaws(const SweptGpu *sweep);
/* One kernel's figures, and why its sizes differ. */
void tune_explain_kernel(const SweptGpu *sweep, const TunedKernel *kernel);
/* Compares the kernels, and returns this GPU's answer. */
char *tune_conclude(const SweptGpu *sweep);

/* GB/s, if each buffer is passed over once. NAN for a kernel that writes nothing. */
double tune_bandwidth(const SweptGpu *sweep, const TunedKernel *kernel, double seconds);
/* "32-128, 256": neighbours among the sizes tried are joined. */
char *tune_list_sizes(const TunedKernel *kernel, const Indices *chosen);
