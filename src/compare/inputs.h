/* The files of a comparison. */
#pragma once

#include "base/error.h"
#include "model/report.h"

#define INPUTS_MAX_FILES 100000

/* Each file, and every file in or below each folder but the hidden ones, in the order of their
 * names. What cannot be read is listed too, so that loading it gives the reason. */
bool inputs_list(char *const *operands, Strings *files, Error *error);

typedef struct {
    Report *fleet;  /* every machine, summarized */
    Report *change; /* if all are one machine: its last report, with the first as the baseline */
} Comparison;

/* Fills `comparison->fleet`, which the caller has made, using every core. Fails only if nothing
 * could be read. */
bool inputs_load(const Strings *files, Comparison *comparison, Error *error);
/* One machine from a file in any form, judged. A saved comparison of several is refused. */
Report *baseline_load(const char *path, Error *error);
