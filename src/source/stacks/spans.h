/* Turns the moments at which one thread was seen into spans that follow one another. */
#pragma once

#include "source/timeline/timeline.h"

/* Zeroed, it holds nothing. */
typedef struct {
    StackSample held; /* waits for the next sample, to learn its end */
    int64_t last_seen, asleep_since, ended;
    int64_t wait; /* after `last_seen`, until the thread should be seen again */
} Spans;

/* `seen` lacks its start and end, and has no stack if the thread is outside Python. `interval` is
 * the time between samples of a thread that is awake. `just_woke` says that it is known to have
 * slept until the last of those. */
void spans_add(Spans *spans, Timeline *timeline, StackSample seen, int64_t interval,
               bool just_woke);
/* Hands over the sample that is held, which then ends by `latest`. */
void spans_flush(Spans *spans, Timeline *timeline, int64_t latest);
/* Whether the thread has slept on one stack for so long that it need not be seen yet. */
bool spans_resting(const Spans *spans, int64_t now, int64_t interval);
