/* Makes one machine of all that was read. */
#pragma once

#include "source/import/paste.h"

/* Takes what it needs out of `parsed`, which must still be cleared. NULL on error. */
Report *merge_inputs(ParsedInputs *parsed, Error *error);
