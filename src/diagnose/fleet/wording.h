/* Phrases that a comparison's findings, insights and answer share. */
#pragma once

#include "diagnose/fleet/conclusions.h"

/* For hostlist_abridge, in running text. */
#define HOSTS_IN_SENTENCE_WIDTH 40

/* "7" or "10,000" */
ShortText counted(size_t count);
const char *plural(size_t count);
/* NULL for none. */
char *describe_experiment(const FleetExperiment *experiment);
char *describe_skipped(size_t count);
