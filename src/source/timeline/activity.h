/* What a thread is doing, by its stack or by the text of its line. Each answer is one of the
 * ACTIVITY_* words. */
#pragma once

#include "base/map.h"
#include "source/timeline/events.h"

typedef struct {
    const Frame *place;  /* the innermost of the job's own, or NULL */
    const Frame *callee; /* the library's frame that it called, or NULL */
    const char *activity;
    bool by_context; /* told by the job's own names or by its callers, not by what it called */
} Doing;

/* Accepts NULL. `known` keeps the answers. */
Doing activity_of_stack(Map *known, const Stack *stack);
/* For what leaves no frame, as a function written in C does. NULL if the line tells nothing. */
const char *activity_of_line(const char *source);
