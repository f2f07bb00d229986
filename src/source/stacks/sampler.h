/* Samples the Python stacks of a job's processes from a thread of its own, and adds them to the
 * timeline, on CLOCK_MONOTONIC. The job is never stopped. Any thread may call these, and all that
 * take a sampler accept NULL. */
#pragma once

#include "device/trouble.h"
#include "source/timeline/timeline.h"

#include <sys/types.h>

typedef struct StackSampler StackSampler;

typedef struct {
    Trouble gap;             /* why stacks are missing, if they are */
    char python_version[32]; /* of the process that matters most; empty if none ran Python */
    uint64_t samples, torn;  /* stacks kept, and stacks that changed while they were read */
} StacksOutcome;

/* Follows `program` and all its descendants. The timeline must outlive the sampling. */
StackSampler *stack_sampler_start(pid_t program, Timeline *timeline);
/* Once a process uses CUDA, those that do not are sampled seldom. */
void stack_sampler_uses_cuda(StackSampler *sampler, pid_t pid);
/* Sampling is fastest while this is set for the process. */
void stack_sampler_hurry(StackSampler *sampler, pid_t pid, bool traced);
/* Adds the last samples, and frees the sampler. */
void stack_sampler_stop(StackSampler *sampler, StacksOutcome *outcome);
