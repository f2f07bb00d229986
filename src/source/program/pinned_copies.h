/* The rate of pinned copies, measured after a program that made pageable ones. */
#pragma once

#include "worker/session.h"

/* Adds that rate in both directions for these GPUs. It is left out where it cannot be measured,
 * since the rules then fall back on the link's limit. */
void pinned_copies_measure(Report *report, SessionPlan plan, const Indices *gpus);
