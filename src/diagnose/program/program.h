/* What the rules for a watched program share. */
#pragma once

#include "diagnose/thresholds.h"
#include "model/report.h"
#include "model/sections/program.h"

/* One GPU's use by the program. */
typedef struct {
    const Report *report;
    Diagnosis *diagnosis;
    const Device *device;
    int index;
    const GpuUse *gpu;
    double steady;
} Use;

static inline double use_percent(const Use *use, double seconds)
{
    return 100 * seconds / use->steady;
}

/* The warning or fault of this cause that covers the GPU, or NULL. */
const Finding *use_warning(const Use *use, CauseId cause);

/* shared-gpu, for neighbours that began to compute only after the program had. */
void program_judge_neighbours(const Use *use);
/* host-bound and launch-bound. */
void program_judge_idle(const Use *use);
void program_judge_utilization(const Use *use);
/* pageable-memory, copy-bound and communication-bound. */
void program_judge_transfers(const Use *use);
/* small-grid and low-occupancy, and the insight that lists the top kernels. */
void program_judge_kernels(const Use *use);
void program_list_kernels(const Use *use);
/* Gives the card's and the host's findings their gain_seconds. */
void program_price_card(const Use *use);
void program_answer(const Report *report, const ProgramRun *program, Diagnosis *diagnosis);

/* Without namespaces, and cut to `width` characters. */
char *program_kernel_label(const char *name, int width);
