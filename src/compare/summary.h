/* Reduces machines, one by one, to the "fleet" section of a report. */
#pragma once

#include "model/report.h"

typedef struct {
    json_t *section;                     /* the report's */
    json_t *kinds, *types, *last_holder; /* what is in it already */
} Summary;

Summary summary_start(Report *report);
void summary_end(Summary *summary);

/* Judges a machine on its own, under the waivers of the comparison. Safe in any thread. */
void summary_judge(Report *machine, const Report *comparison);
/* Adds a machine that summary_judge has seen. `file` may be NULL. */
void summary_add(Summary *summary, const Report *machine, const char *file);
/* `name_key` is "file" or "host_name". The message must not repeat the name. */
void summary_skip(Summary *summary, const char *name_key, const char *name, const char *message);
