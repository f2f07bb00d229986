#pragma once

#include "model/diagnosis.h"

/* Makes one finding of those about single GPUs that differ only in measured figures, which become
 * ranges: "64-70%". Evidence that holds for some of the GPUs names them. The order is kept. */
void findings_merge(Diagnosis *diagnosis);
