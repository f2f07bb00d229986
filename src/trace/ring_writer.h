/* The library's end of the ring. */
#pragma once

#include "trace/ring.h"

#include <stdbool.h>

/* Makes a ring and hands it to the watcher. NULL if nobody is watching. */
TraceRing *ring_open(void);
/* Never waits: false if there is no room. `text` may be NULL. One thread at a time. */
bool ring_write(TraceRing *ring, TraceEvent event, const char *text);
