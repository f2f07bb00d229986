/* Different cards side by side. Being different is no fault, so this only describes. */
#pragma once

#include "diagnose/fleet/rank.h"

/* One model in a side-by-side table. */
typedef struct {
    const char *name, *method;
    double values[FIGURE_COUNT], limits[FIGURE_COUNT];
} ModelColumn;
/* NULL if the columns have no figure in common. */
Insight *set_side_by_side(const ModelColumn *columns, size_t count, Diagnosis *diagnosis);
Insight *compare_models(const FleetRanking *ranking, Diagnosis *diagnosis);
