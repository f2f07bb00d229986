/* Turns what CUPTI and the driver say into events. Any thread may call these. */
#pragma once

#include "trace/ring_writer.h"

#include <sys/types.h>

typedef struct {
    int64_t at;
    pid_t thread;
    int depth; /* 0 for none */
    void *addresses[TRACE_STACK_DEPTH];
} CallStack;

/* What the records so far have shown of the job. */
typedef struct {
    _Atomic bool manages_memory, misaligned_products;
    _Atomic int64_t last_end; /* of its operations */
} RecordClues;

extern RecordClues record_clues;

int64_t monotonic_ns(void);
/* Says which GPU each ordinal is. False until CUDA has started. */
bool records_describe_devices(TraceRing *ring);
/* Notes why CUDA did not start, if it has failed to. */
void records_describe_failure(TraceRing *ring);
/* CUPTI numbers threads as pthreads do, and the watcher as the kernel does. Notes this one's. */
void records_meet_thread(void);
/* `caller` is that of the first record. */
void records_forward(TraceRing *ring, uint8_t *buffer, size_t valid_bytes, const CallStack *caller);
/* False if there is no room. `text` may be NULL. */
bool records_send(TraceRing *ring, RingEvent event, const char *text);
