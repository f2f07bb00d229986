/* One machine, loaded to be compared. */
#pragma once

#include "base/error.h"
#include "model/report.h"

/* One machine from a file in any form; a saved comparison of several is refused. */
Report *machine_load(const char *path, Error *error);
/* The same, judged. */
Report *baseline_load(const char *path, Error *error);
