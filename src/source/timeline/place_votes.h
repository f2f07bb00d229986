/* Weights for lines of the job's code, in bounded memory. */
#pragma once

#include "source/timeline/source_lines.h"

/* A NULL place is left out. */
void place_votes_add(Map *votes, const Frame *place, double weight);
/* The few heaviest, with their shares. The caller frees the list. */
CodePlaces place_votes_top(const Map *votes, SourceLines *lines);
