/* The library's end of the ring. */
#pragma once

#include "trace/ring.h"

#include <stdbool.h>

/* Makes a ring and hands it to the watcher. NULL if nobody is watching. */
TraceRing *ring_open(void);
/* Never waits: false if there is no room. One thread at a time. */
bool ring_write(TraceRing *ring, RingEvent event, const void *text, size_t text_bytes);
