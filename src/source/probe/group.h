/* Probes that need several GPUs. The parent sequences their workers. */
#pragma once

#include "source/probe/conduct.h"

typedef struct {
    const char *name, *summary;
    /* Called with at least two open seats. At EFFORT_QUICK it keeps to check's time budget. */
    void (*conduct)(Session *session, Effort effort);
} GroupProbe;

/* In the order in which they run; ends with NULL. */
extern const GroupProbe *const group_probes[];
