/* What an anonymized trace says in place of what could identify someone. */
#pragma once

#include "base/map.h"
#include "model/report.h"
#include "source/timeline/events.h"

/* Zeroed, it has given no alias yet. */
typedef struct {
    Map files, functions;
} Disguise;

char *disguise_file(Disguise *disguise, const Frame *frame);
char *disguise_function(Disguise *disguise, const Frame *frame);
void disguise_clear(Disguise *disguise);

/* A UUID becomes one made of the GPU's number in the timeline. Other keys stay. */
char *disguise_gpu_key(const char *key, size_t gpu);
/* The anonymized report, whose devices have those UUIDs; `keys` are the true ones, in the
 * timeline's order. NULL if it cannot be anonymized. */
Report *disguise_report(const Report *report, const Strings *keys);
