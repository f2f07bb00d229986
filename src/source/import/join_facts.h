/* Which of two inputs' facts stands. Each fact, and each entry of a host's list, must carry its
 * origin. Where origins count alike, what `facts` holds already stands. */
#pragma once

#include "model/origin.h"

/* Whether the fact is an error count or flag, or the throttle reasons, and is worse in `first`. */
bool only_first_shows_fault(const Facts *first, const Facts *second, FactId fact);
/* One GPU in two saved reports. */
void join_saved_gpu_facts(Facts *facts, const Facts *other);
/* `entries` starts as an empty object, and is the same in every call for one host. */
void join_host_facts(Facts *facts, Facts *more, json_t *entries);
