/* Time by what a thread was doing and where, in bounded memory. */
#pragma once

#include "model/sections/job.h"
#include "source/timeline/activity.h"
#include "source/timeline/source_lines.h"

typedef struct {
    Doing doing;
    bool brief;
    double seconds, copy_seconds, spells;
    double in_slow_steps, running, sleeping, on_disk, fetched, sent; /* seconds of both kinds */
} Spot;

/* Importing counts as compiling. */
bool doing_compiles(Doing doing);
Doing sample_doing(Map *activities, const StackSample *sample);
/* Once there are too many, new lines share a spot without a place. */
Spot *spots_at(Map *spots, Doing doing, bool brief);
void spot_add(Spot *spot, const Spot *more);
/* NULL if there is none. */
const Spot *spots_longest(const Map *spots);
/* The `most` longest, and then the rest by activity. Brief ones are multiplied by `brief_scale`.
 * The caller frees the list. */
HostSpots spots_list(const Map *spots, size_t most, double brief_scale, SourceLines *lines);
