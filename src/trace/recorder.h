/* Records the job, and keeps out of the way of its own profiler. One thread at a time. */
#pragma once

#include "trace/cupti_loader.h"

/* Takes what cupti_load gave, and sets the ring's state. */
void recorder_start(TraceRing *shared, TraceState loaded);
/* Does what is due, and returns the seconds until more is. */
double recorder_tend(void);
/* Hands over all that CUPTI holds, and sets the ring's state. */
void recorder_stop(TraceState outcome, bool exiting);
