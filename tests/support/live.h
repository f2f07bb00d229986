/* Whether a live source could have recorded something. A simulator that planted anything else
 * would test rules on data that no user has. */
#pragma once

#include "base/error.h"
#include "model/report.h"

/* A null stands for a fact that is removed, and fits any type. */
bool live_facts(const Facts *facts, Error *error);
/* All its facts, and its figures as those of `probe`. */
bool live_report(const Report *report, ProbeId probe, Error *error);
