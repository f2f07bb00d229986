/* A trace's events, held small until they can be given back in order of time. */
#pragma once

#include "base/alloc.h"
#include "source/timeline/events.h"

/* Of events that start and end together, the earlier role here encloses the later. */
typedef enum { ROLE_PYTHON, ROLE_ANNOTATION, ROLE_OPERATOR, ROLE_CALL, ROLE_GPU } Role;

/* What many events have in common. */
typedef struct {
    Role role;
    uint32_t thread; /* its number among the trace's, unless the role is the GPU's */
    bool collects;   /* a span of Python's garbage collector */
    union {
        Frame frame;
        HostCall call;
        GpuOperation operation;
    };
} RecordKind;

typedef struct {
    int64_t start, end;
    uint64_t size; /* of an operation; otherwise its place in the file, which settles ties */
    uint32_t correlation;
    uint32_t kind : 29, role : 3;
} Record;

typedef struct {
    Record *records;
    size_t count, next;
} RecordBlock;

/* Zeroed, it is empty. */
typedef struct {
    LIST(RecordBlock) blocks;
    size_t count;
} Records;

void records_add(Records *records, Record record);
void records_sort(Records *records);
/* After sorting: the earliest that is left, and of those the longest. False if there is none. */
bool records_take(Records *records, Record *record);
void records_clear(Records *records);
