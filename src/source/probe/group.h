/* Probes that need several GPUs. The parent sequences their workers. */
#pragma once

#include "source/probe/dispatch.h"

typedef struct {
    const char *name, *summary;
    /* Called with at least two open GPUs. At EFFORT_QUICK it keeps to check's time budget. */
    void (*measure_group)(Session *session, Effort effort);
} GroupProbe;

/* In the order in which they run; ends with NULL. */
extern const GroupProbe *const group_probes[];
