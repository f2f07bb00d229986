/* Writes SECTION_SOURCES. */
#pragma once

#include "source/import/roster.h"

/* The entries, as a new array. Call it while the outputs still hold their measurements. */
json_t *source_list(const Outputs *outputs, const Roster *roster);
