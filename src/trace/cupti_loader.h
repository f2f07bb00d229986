/* Finds a libcupti that works in this process. */
#pragma once

#include "trace/ring.h"

#include <cupti.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(F) \
    F(cuptiGetVersion) \
    F(cuptiGetTimestamp) \
    F(cuptiSubscribe) \
    F(cuptiUnsubscribe) \
    F(cuptiActivityRegisterCallbacks) \
    F(cuptiActivityEnable) \
    F(cuptiActivityDisable) \
    F(cuptiActivityGetNextRecord) \
    F(cuptiActivityGetNumDroppedRecords) \
    F(cuptiActivityFlushAll)

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared */
#define DECLARE(name) __typeof__(&name) name;
    CUPTI_FUNCTIONS(DECLARE)
#undef DECLARE
} CuptiApi;

extern CuptiApi cupti;

/* Fills `cupti` and returns TRACE_ON, or says why not. Notes the version and error in the ring. */
TraceState cupti_load(TraceRing *ring);
/* CUPTI takes one subscriber, and that is how profilers keep out of each other's way. This takes
 * the place and gives it up at once, so that a profiler which comes later still gets it. */
CUptiResult cupti_try_subscribing(void);
