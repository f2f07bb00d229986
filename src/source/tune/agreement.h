/* Which attempts gave the same output. */
#pragma once

#include "source/tune/runner.h"

/* Numbers the outputs in the attempts' records. Equal bytes agree; floating-point outputs that are
 * not equal are compared element by element. */
void agreement_establish(Runner *runner, const Attempts *attempts);
/* Where the output of `attempt` is not that of `reference`: {count, argument, first, largest}.
 * NULL if either could not be run. */
json_t *agreement_compare(Runner *runner, const Attempt *reference, const Attempt *attempt);
