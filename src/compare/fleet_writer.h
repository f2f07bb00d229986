/* Reduces machines, one by one, to the "fleet" section of a report. */
#pragma once

#include "model/sections/fleet.h"

typedef struct {
    json_t *section;       /* the report's */
    json_t *kinds, *types; /* the positions of those that are in it already */
    json_t *last_holder;   /* by card: the entry of the latest report that has it */
} FleetWriter;

FleetWriter fleet_writer_start(Report *report);
void fleet_writer_end(FleetWriter *writer);

/* Judges a machine on its own, under the waivers of the comparison. Safe in any thread. */
void judge_alone(Report *machine, const Report *comparison);
/* Adds a machine that judge_alone has seen. `file` may be NULL. */
void fleet_writer_add(FleetWriter *writer, const Report *machine, const char *file);
/* It has a file or a host name, which its message must not repeat. */
void fleet_writer_skip(FleetWriter *writer, SkippedServer skipped);
