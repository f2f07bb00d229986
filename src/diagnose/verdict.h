/* From the families' findings to the verdict. */
#pragma once

#include "model/report.h"

/* Applies the waivers, merges like findings, sorts them, and sets the verdict and, if no family
 * did, the answer. */
void verdict_conclude(const Report *report, Diagnosis *diagnosis);
/* An integrated GPU has no limit to be held against. Beside a card that was judged, it is left out
 * of the verdict and the answer. */
bool verdict_passes_over(const Diagnosis *diagnosis, const Device *device);
