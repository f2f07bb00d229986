/* The details of an INSIGHT_DISTRIBUTION that every kind of figure has. */
#pragma once

#include "model/report.h"

/* The worst few show what is wrong, and a chart has no room for more. */
#define DISTRIBUTION_MOST_OUTLIERS 20

typedef struct {
    const char *figure, *title, *unit, *group;
    bool lower_is_better, headline;
    double typical, threshold, limit;
    const double *values;
    size_t count, slow_count;
} Distribution;

Insight *distribution_describe(const Distribution *distribution, Diagnosis *diagnosis);
void distribution_name_outlier(Insight *insight, const char *host, int device, double value);
