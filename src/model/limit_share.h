/* How a figure stands to its limit. */
#pragma once

#include "model/report.h"

typedef struct {
    double share;  /* NAN without a limit, and for one that is exceeded */
    bool exceeded; /* a cache or a faster board did the work, so this was not what limited it */
} LimitShare;

LimitShare limit_share(const Measurement *measurement);
