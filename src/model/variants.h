/* Finding one variant of a measurement. */
#pragma once

#include "model/report.h"

/* The device's measurement whose params include these, or NULL. They are written as in
 * "direction=to_device rows=4096 barrier=false". */
const Measurement *report_variant(const Report *report, const char *id, int device,
                                  const char *params, ...) PRINTF_LIKE(4);
