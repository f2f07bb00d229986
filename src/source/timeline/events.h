/* What a job did, whoever recorded it: the injected library, the stack sampler or a trace file.
 * Times are nanoseconds on one clock. Texts and stacks come from the timeline's Names, so equal
 * ones are the same pointer, and they last as long as it does. */
#pragma once

#include "trace/call_kind.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FRAME_PYTHON,
    FRAME_NATIVE,
    FRAME_OPERATOR, /* a span that a profiler named, such as "aten::item"; its file is empty */
} FrameKind;

typedef struct {
    const char *file;     /* a source file; for native code without lines, its binary */
    const char *function; /* never NULL */
    int32_t line;         /* 0 if unknown */
    uint16_t kind;        /* a FrameKind */
    uint16_t library;     /* 1 unless it is the job's own code */
} Frame;

typedef struct {
    size_t id; /* counts from 0, in the order in which the stacks were first seen */
    size_t depth;
    const Frame *frames; /* the innermost first */
} Stack;

typedef enum {
    OPERATION_KERNEL,
    OPERATION_TO_DEVICE,
    OPERATION_FROM_DEVICE,
    OPERATION_PEER_COPY,
    OPERATION_LOCAL_COPY, /* within the GPU, and fills */
    OPERATION_PAGE_IN,    /* managed memory moving to the GPU */
    OPERATION_PAGE_OUT,
} OperationKind;

typedef struct {
    int64_t start, end;
    const char *name;     /* a kernel's, from names_kernel; otherwise NULL */
    uint64_t correlation; /* shared with the call that queued it, within a process; 0 if unknown */
    uint64_t size;        /* a kernel's blocks, or the bytes moved */
    int pid, gpu;         /* `gpu` is what timeline_gpu gave */
    uint32_t stream;
    int32_t shared_bytes;       /* of a block; -1 if unknown */
    int16_t threads, registers; /* of a block, 0 if unknown; of a thread, -1 if unknown */
    uint8_t kind;               /* an OperationKind */
    bool pageable, in_graph;
} GpuOperation;

/* A call into the GPU's driver or runtime; of nested ones, only the outermost. */
typedef struct {
    int64_t start, end;
    const char *name;
    const Stack *stack; /* where it was made, if the recorder knows; usually NULL */
    uint64_t correlation;
    int pid, tid;
    uint8_t kind; /* a CallKind */
    bool failed;
} HostCall;

typedef enum { THREAD_UNKNOWN, THREAD_RUNNING, THREAD_SLEEPING, THREAD_ON_DISK } ThreadState;

/* Where one thread stood. A sample stands for the span around the moment `at`; a profiler that
 * records every call gives spans that are exact. */
typedef struct {
    int64_t start, end, at;
    const Stack *stack;
    int pid, tid;
    uint8_t state;   /* a ThreadState */
    bool collecting; /* Python's garbage collector was running in it */
    bool exact;
} StackSample;

typedef enum {
    MARK_WINDOW_OPENS,  /* from here on, all that the process queues is recorded */
    MARK_WINDOW_CLOSES, /* and no longer, as while its own profiler runs; it begins open */
    MARK_STOPPED,       /* by a signal or a freezer; the time until it continues is not its own */
    MARK_CONTINUED,
} MarkKind;

typedef struct {
    int64_t at;
    int pid;
    MarkKind kind;
} TimelineMark;

typedef enum {
    TIMELINE_OPERATION,
    TIMELINE_CALL,
    TIMELINE_SAMPLE,
    TIMELINE_MARK
} TimelineEventKind;

typedef struct {
    TimelineEventKind kind;
    union {
        GpuOperation operation;
        HostCall call;
        StackSample sample;
        TimelineMark mark;
    };
} TimelineEvent;

static inline int64_t event_start(const TimelineEvent *event)
{
    switch (event->kind) {
    case TIMELINE_OPERATION:
        return event->operation.start;
    case TIMELINE_CALL:
        return event->call.start;
    case TIMELINE_SAMPLE:
        return event->sample.start;
    case TIMELINE_MARK:
        break;
    }
    return event->mark.at;
}
