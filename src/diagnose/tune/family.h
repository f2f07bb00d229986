/* The parts of judging a `tune` report. */
#pragma once

#include "model/sections/standings.h"

typedef struct {
    const Device *device;
    const Facts *section;
    Diagnosis *diagnosis;
    const Standings *standings;
} Sweep;

/* What is wrong with the kernels. */
void tune_find_flaws(const Sweep *sweep);
/* One kernel's figures, and why its sizes differ. */
void tune_explain_kernel(const Sweep *sweep, const Entrant *entrant);
/* Compares the kernels, and returns this GPU's answer. */
char *tune_conclude(const Sweep *sweep, const Report *report);

/* GB/s, if each buffer is passed over once. NAN for a kernel that writes nothing. */
double tune_bandwidth(const Sweep *sweep, const Entrant *entrant, double seconds);
bool tune_writes_nothing(const Entrant *entrant);
/* "32-128, 256": neighbours among the sizes tried are joined. */
char *tune_list_sizes(const Entrant *entrant, const Indices *chosen);
