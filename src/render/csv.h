#pragma once

#include "model/report.h"

/* One row for each GPU of a comparison, and one for each machine that has none. */
char *render_csv(const Report *report);
