/* Lays the host's samples and calls over the gaps between a GPU's kernels. */
#pragma once

#include "source/timeline/spots.h"
#include "source/timeline/stretch.h"

typedef struct {
    double count, seconds, idle_seconds;
    Map places;
} CallTally;

/* Zeroed, it is empty. */
typedef struct {
    Map spots;
    double idle_seconds, copy_seconds;
    double brief_seconds, brief_gaps;
    double brief_votes; /* the part of brief_seconds that the samples stand for */
    CallTally waits, allocations, frees, code_loads;
    double failed_allocations, tuning_seconds;
    Doing latest; /* of the latest sample, by which spells are counted */
    int64_t latest_time;
} IdleSums;

void idle_sums_add(IdleSums *sums, const Stretch *stretch, WorkSpan span);
bool idle_sums_mostly_compiling(const IdleSums *sums);
/* A JOB_IDLE. */
json_t *idle_sums_to_json(const IdleSums *sums, SourceLines *lines);
void idle_sums_clear(IdleSums *sums);
