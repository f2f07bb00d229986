#pragma once

#include "model/report.h"

/* A copy without host names, serials, UUIDs, user names, process names, file names and command
 * lines, and without a diagnosis: judge it afterwards, so that no sentence carries a name.
 *
 * Names are found by their key, wherever it stands: "host_name", "user", "process_name" and "file"
 * get numbered aliases; "uuid", "serial" and "command_line" are dropped. They are also replaced
 * inside "message" and "advice". Text that may identify someone must be stored under these keys;
 * only UUIDs and absolute paths are found in any text.
 *
 * NULL if the report is not one that the loader accepts. */
Report *report_anonymized(const Report *report);
