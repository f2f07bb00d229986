/* Gives a trace's records to the timeline in order, with each thread's spans flattened into
 * samples that do not overlap. */
#pragma once

#include "base/error.h"
#include "source/timeline/timeline.h"
#include "source/tracefile/kineto/records.h"

typedef struct {
    int pid, tid;
} ThreadId;

typedef struct {
    const char *name; /* for messages */
    Records records;
    LIST(const RecordKind *) kinds;
    LIST(ThreadId) threads;
    int main_pid; /* of the operations whose call the trace lacks */
} HeldTrace;

/* Uses up the records. `started` is the start of the first. */
bool held_trace_replay(HeldTrace *held, Timeline *timeline, int64_t *started, Error *error);
