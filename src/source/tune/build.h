/* From a user's file to kernels that can be launched. For workers only. */
#pragma once

#include "device/gpu.h"
#include "source/tune/plan.h"

typedef struct {
    Kernel kernel;
    char *name, *signature;
} UserKernel;
typedef LIST(UserKernel) UserKernels;

/* Compiles the file, finds the plan's kernels and holds the plan's arguments against each. What
 * the user must put right goes to `error`, with the compiler's messages in `log`. */
bool build_kernels(Gpu *gpu, const TunePlan *plan, UserKernels *kernels, Text *log, Error *error);
