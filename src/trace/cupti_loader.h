/* Finds a libcupti that works in this process. */
#pragma once

#include "trace/cupti_api.h"
#include "trace/ring.h"

#include <stdbool.h>

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared */
#define DECLARE(name, ...) CuptiResult (*name)(__VA_ARGS__);
    CUPTI_FUNCTIONS(DECLARE)
    CUPTI_OPTIONAL_FUNCTIONS(DECLARE)
#undef DECLARE
} CuptiApi;

extern CuptiApi cupti;

/* Fills `cupti` and returns TRACE_ON, or says why not. Notes the version and error in the ring. */
TraceState cupti_load(TraceRing *ring);
/* CUPTI takes one subscriber, and that is how profilers keep out of each other's way. This takes
 * the place and gives it up at once, so that a profiler which comes later still gets it. */
CuptiResult cupti_try_subscribing(void);
/* A handle of the loaded library whose file's name begins so, or NULL. It is never closed. */
void *loaded_library(const char *name);
