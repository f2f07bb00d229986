/* One machine, loaded from saved reports, from other tools' output, or from both. */
#pragma once

#include "base/error.h"
#include "model/report.h"

typedef struct {
    const char *name; /* for messages, and for the report's "sources" */
    const char *bytes;
    size_t length;
} Input;

/* Each gives a report that is not yet judged, or NULL and the reason. A saved report on its own
 * comes through whole. Anything else is merged into a report whose section "sources" lists what
 * was read. An input that holds nothing recognisable is an error. The path "-" is standard input.
 */
Report *import_inputs(const Input *inputs, size_t count, Error *error);
Report *import_files(char *const *paths, size_t count, Error *error);
Report *import_file(const char *path, Error *error);
