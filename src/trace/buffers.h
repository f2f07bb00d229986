/* The memory that CUPTI writes its records into. */
#pragma once

#include "trace/cupti_loader.h"

/* Has CUPTI use these buffers from now on, and forgets those that another profiler was given. */
CuptiResult buffers_register(TraceRing *shared);
/* Whether each buffer comes with the stack of the call that asked for it. */
void buffers_take_stacks(bool wanted);
/* Sizes the next buffers by what was used in the seconds since the last call. */
void buffers_resize(double seconds);
/* Makes them as small as they can be, for when they cannot be flushed. */
void buffers_shrink(void);
/* How many have been asked for so far. */
unsigned long buffers_requests(void);
