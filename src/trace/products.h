/* The sizes of the job's matrix products, from cuBLASLt's log. One thread at a time. */
#pragma once

#include "trace/ring.h"

#include <stdbool.h>

/* Does nothing if the job has not loaded cuBLASLt, or keeps its own log of it. */
void products_log(TraceRing *shared, bool on);
