/* The experiment behind `tune`, from the parent's side. */
#pragma once

#include "source/tune/kernel_file.h"
#include "source/tune/plan.h"
#include "worker/session.h"

/* Adds the report's TUNE_SECTION. */
void sweep_describe(Report *report, const TunePlan *plan, const KernelFile *source);
/* Adds the curves of one open GPU. What the user must put right first goes to `error`, and the
 * compiler's messages about it to `log`, each after a line end. */
void sweep_gpu(Session *session, SessionGpu *gpu, const TunePlan *plan, Text *log, Error *error);
