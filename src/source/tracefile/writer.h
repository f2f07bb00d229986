/* Writes all that a timeline is given to a file that Perfetto opens and `explain` reads back. */
#pragma once

#include "base/error.h"
#include "source/timeline/timeline.h"

typedef struct TraceWriter TraceWriter;

/* Listens to the timeline, which must outlast the writer. It starts no thread before the first
 * event, so the caller may still fork. The file is gzipped if its name ends in ".gz". */
TraceWriter *trace_writer_open(const char *path, Timeline *timeline, bool anonymize, Error *error);
/* Frees the writer, which may be NULL. Only now is an existing file replaced; without a report, or
 * on an error, it stays as it was. */
bool trace_writer_close(TraceWriter *writer, int64_t started, const Report *report, Error *error);
