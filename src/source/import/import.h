/* One machine, loaded from saved reports, a job's trace, other tools' output, or a mix. */
#pragma once

#include "base/error.h"
#include "model/report.h"

#include <stdio.h>

typedef struct {
    const char *name; /* for messages, and for the report's "sources" */
    const char *bytes;
    size_t length;
    /* A trace is too large to hold, so it is analysed as it is read. It has no bytes, but a report
     * that import_inputs takes over. */
    struct {
        Report *report;
        const char *format;
        bool cut_short;
    } trace;
} Input;

/* Each gives a report that is not yet judged, or NULL and the reason. A saved report on its own
 * comes through whole. Anything else is merged into a report whose section "sources" lists what
 * was read. An input that holds nothing recognisable is an error. The path "-" is standard input.
 */
Report *import_inputs(const Input *inputs, size_t count, Error *error);
Report *import_stream(FILE *stream, const char *name, Error *error);
Report *import_files(char *const *paths, size_t count, Error *error);
Report *import_file(const char *path, Error *error);
