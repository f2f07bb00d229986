/* Makes one machine of all that was read. */
#pragma once

#include "source/import/paste.h"

/* Takes what it needs out of `evidence`, which must still be cleared. NULL on error. */
Report *merge_evidence(Evidence *evidence, Error *error);
