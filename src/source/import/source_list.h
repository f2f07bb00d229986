/* Writes SECTION_SOURCES. */
#pragma once

#include "source/import/matching.h"

/* The entries, as a new array. Call it while the outputs still hold their measurements. */
json_t *source_list(const ToolOutputs *outputs, const Matching *matching);
