/* The members of the "program" section that describe a job's steps. Sums are over the steps of its
 * main phase on its busiest GPU. Numbers that are not known are NAN, and texts NULL. */
#pragma once

#include "model/report.h"

/* One operation of the typical step. */
typedef struct {
    const char *kind; /* "kernel", "to_device", "from_device", "peer", "local" or "paging" */
    int kernel;       /* its position in JobWork.kernels, or -1 */
    int stream;
    double start_seconds, seconds; /* from the step's start */
} StepOperation;

typedef struct {
    const char *kind; /* "warm-up", "steps", "other", "stopped" or "tail" */
    double start_seconds, seconds;
} JobPhase;

/* "step". Only `device` and the sums are known for a job that has no period. */
typedef struct {
    int device;
    double seconds, count; /* the mean, and how many there were, traced or not */
    double median_seconds, spread, longest_seconds;
    double slow_count, slow_seconds; /* the slow ones, and their time beyond the usual one */
    /* Sums over the traced steps, which tracing may have made longer than the others. */
    double traced_count, traced_seconds, busy_seconds, idle_seconds, operations;
    LIST(StepOperation) typical; /* neighbours are joined in a step of very many */
    LIST(JobPhase) phases;
} JobSteps;
