/* The diagnosis's plan: what follows from the recorded topology. */
#pragma once

#include "hardware/links/ring.h"

/* Works out the paths and the best ring from what sources recorded; NULL without a topology. */
json_t *topology_plan(const Report *report);

/* The nodes with a GPU or NIC below them, in drawing order. */
json_t *plan_tree(const Graph *graph, const Report *report);
/* Sentences on what the figures take for granted. */
json_t *plan_assumptions(const Graph *graph, const Report *report);
/* The variables that make a program see these GPUs in this order; NULL if there are none. */
char *plan_environment(const Report *report, const Indices *order);
/* The same by UUID; NULL unless every one is known. */
char *plan_environment_by_uuid(const Report *report, const Indices *order);
