/* The parts of judging a user's own kernels. */
#pragma once

#include "diagnose/rule.h"
#include "model/sections/tune.h"

/* What is wrong with the kernels. */
void tune_find_flaws(const Subject *gpu, const TuneResults *results);
/* One kernel's figures, and why its sizes differ. */
void tune_explain_kernel(const Subject *gpu, const TunedKernel *kernel);
/* Which kernel is fastest, and by how much. */
void tune_explain_contest(const Subject *gpu, const TuneResults *results);

/* GB/s, if each buffer is passed over once. NAN for a kernel that writes nothing. */
double tune_bandwidth(const TunedKernel *kernel, double seconds);
/* "32-128, 256": neighbours among the sizes tried are joined. */
char *tune_list_sizes(const TunedKernel *kernel, const Indices *chosen);
