/* Reads gpuwhy's own traces and those of PyTorch's profiler. */
#pragma once

#include "source/timeline/timeline.h"
#include "source/tracefile/bytes.h"

typedef struct {
    Report *report;
    int64_t started;
    const char *format; /* its name */
    bool own;           /* gpuwhy wrote it */
    bool cut_short;
} ReadTrace;

bool trace_is_at(const TraceBytes *bytes);
/* Gives the events to the timeline, and leaves the analysis to the caller. */
bool trace_replay(TraceBytes *bytes, Timeline *timeline, ReadTrace *trace, Error *error);
/* The report then has the analysis, and is not yet judged. */
bool trace_read(TraceBytes *bytes, ReadTrace *trace, Error *error);
