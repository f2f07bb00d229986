/* Walks a file of the Trace Event format, holding one event at a time. */
#pragma once

#include "source/tracefile/bytes.h"
#include "source/tracefile/event.h"

#include <jansson.h>

typedef struct {
    const char *const *wanted; /* members beside the events, ended by NULL */
    json_t *header;            /* gains each of those as soon as it is whole */
    /* False, with an error, stops the walk. */
    bool (*take)(void *context, const ParsedEvent *event, Error *error);
    void *context;
    bool cut_short; /* set by the walk */
} TraceWalk;

/* Whether a file that starts so is meant as a trace. */
bool trace_recognize(const char *head);
bool trace_parse(TraceBytes *bytes, TraceWalk *walk, Error *error);
