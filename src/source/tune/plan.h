/* What the user asked `tune` to do. */
#pragma once

#include "base/indices.h"
#include "model/sections/tune.h"
#include "source/tune/spec.h"

#include <jansson.h>

typedef struct {
    char *path;
    Strings kernels, arguments, compiler_options;
    Specs specs;                  /* the arguments, parsed */
    size_t total_threads, blocks; /* one of them is 0 */
    Indices sizes;                /* ascending; empty for every multiple of 32 */
    double tolerance;             /* NAN for each type's own */
    double launch_seconds;        /* after which a launch counts as endless */
} TunePlan;

/* Adds "32,64" or "128..256", the multiples of 32 in that range. */
bool plan_add_sizes(TunePlan *plan, const char *text, Error *error);
size_t plan_blocks(const TunePlan *plan, unsigned threads);
size_t plan_shared_bytes(const TunePlan *plan, unsigned threads);

/* The part that a worker needs, and back. */
json_t *plan_to_json(const TunePlan *plan);
bool plan_from_json(const json_t *json, TunePlan *plan, Error *error);
void plan_clear(TunePlan *plan);
