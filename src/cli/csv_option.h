/* --csv, for the commands that compare machines. */
#pragma once

#include "cli/command.h"

#define CSV_OPTION(key) \
    { \
        "csv", key, "FILE", 0, "Write one row for each GPU", 0 \
    }

/* Both do nothing without a path. */
bool csv_check(const char *path, const Options *options, Error *error);
/* Anonymizes what it writes if that was asked for and the report is not so yet. */
bool csv_write(const char *path, Report *report, const Options *options, Error *error);
