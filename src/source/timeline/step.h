/* What the timeline hands to the parts that sum up a job's idle time and its work. */
#pragma once

#include "model/report.h"
#include "source/timeline/names.h"

/* One step of one process on one GPU, or about a second of a job that has no period. */
typedef struct {
    int64_t start, end;
    int pid;
    bool periodic;
    /* Outside a window there are only samples, and the span may hold several steps. */
    bool traced;
    double steps;
    int64_t excess; /* of a slow step: its time beyond the usual one. Otherwise 0 */
    /* Each in order of start. Calls and samples are those that overlap the span or that of the
     * calls which queued its operations, from all of the job's processes and threads. */
    const GpuOperation *operations;
    const HostCall *calls;
    const StackSample *samples;
    size_t operation_count, call_count, sample_count;
} JobStep;

/* Each phase of a job gets its own sums, in bounded memory. Only the main phase's are recorded. */
typedef struct {
    void *(*create)(void);
    void (*add)(void *sums, const JobStep *step);
    void (*record)(void *sums, json_t *program_section);
    void (*destroy)(void *sums);
} StepSums;

extern const StepSums idle_sums, work_sums;
