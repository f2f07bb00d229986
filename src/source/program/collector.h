/* The watcher's end of the rings: takes events from every traced process into a timeline for each
 * GPU. What the program writes is not trusted. */
#pragma once

#include "base/error.h"
#include "base/indices.h"
#include "source/program/timeline.h"

typedef struct {
    char *uuid; /* 32 hexadecimal digits */
    char *name;
    GpuTimeline *timeline; /* NULL until it has done some work */
} TracedGpu;

typedef struct {
    char *socket_name;
    int socket;
    double opened, first_contact; /* by clock_seconds(); the second is INFINITY until then */
    LIST(struct TracedProcess *) attached;
    KernelNames names;
    LIST(TracedGpu *) gpus;
    Indices pids; /* of the processes that started CUDA, up to a limit */
    double processes, records, lost_records;
    /* TRACE_ON, or why some process was not traced to its end. */
    TraceState worst_state;
    unsigned cupti_version, cupti_error;
} Collector;

/* NULL if no socket can be had. */
Collector *collector_open(Error *error);
/* Waits a moment for new processes, and takes what has been written. */
void collector_poll(Collector *collector);
/* Has the processes that still run hand over what they hold and stop tracing. */
void collector_finish(Collector *collector);
void collector_free(Collector *collector);
