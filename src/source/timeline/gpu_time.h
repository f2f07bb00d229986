/* Where one GPU's time went: adds up kernels and copies from any number of streams and processes,
 * so that each moment counts once. Its memory is bounded. */
#pragma once

#include "source/timeline/kernel_stats.h"

typedef struct GpuTime GpuTime;

typedef struct {
    int64_t end; /* where the steps begin; 0 if they are not known */
    double compiling_seconds;
} WarmUp;

GpuTime *gpu_time_new(void);
void gpu_time_free(GpuTime *gpu);
/* In order of start. False for one whose time has been added up already, which counts in part. */
bool gpu_time_add(GpuTime *gpu, const GpuOperation *operation);
/* What the GPU does from now until its next operation is not known. The rest of the time stands in
 * for it. */
void gpu_time_interrupt(GpuTime *gpu);
double gpu_time_kernel_seconds(const GpuTime *gpu);
/* Sets the USE_* facts that come from the trace. Needs at least one operation. */
void gpu_time_record(GpuTime *gpu, int64_t started, bool has_startup, WarmUp warm_up, Facts *use);
