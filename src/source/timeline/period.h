/* Finds the period at which a stretch's work repeats. */
#pragma once

#include "source/timeline/stretch.h"

typedef LIST(WorkSpan) WorkSpans;

typedef struct {
    WorkSpans steps; /* none if there is no period; the caller frees them */
    double launches; /* in a usual one */
} Period;

Period period_find(const Stretch *stretch);
