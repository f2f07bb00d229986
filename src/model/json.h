/* The report's JSON form, for files and for messages between processes. */
#pragma once

#include "base/error.h"
#include "model/report.h"

json_t *report_to_json(const Report *report);
/* Indented, with a final line end. */
char *report_to_text(const Report *report);

/* The loaders take what sources recorded and leave out the diagnosis and limits, which diagnose()
 * works out again. They make all text printable, and refuse a damaged report or a newer format. */
/* The report may share parts of `json`, which the caller must not use afterwards. */
Report *report_from_json(const json_t *json, Error *error);
Report *report_from_text(const char *text, size_t length, Error *error);

/* Whether the text is meant as a report, intact or not. */
bool report_recognize(const char *text, size_t length);

json_t *indices_to_json(const Indices *indices);
json_t *strings_to_json(const Strings *strings);
json_t *causes_to_json(const Causes *causes);

/* Indexed by IncidentKind, and ended by NULL. */
extern const char *const incident_kind_names[];
