/* Measured rates between GPUs, each held against what its pair should reach. */
#pragma once

#include "diagnose/links/links.h"

typedef enum {
    BASIS_NONE, /* the pair was not measured */
    BASIS_FLOOR,
    BASIS_PCIE,
    BASIS_SOCKETS,
    BASIS_NVLINK,
    BASIS_STAGED,
    BASIS_SIBLINGS,
} Basis;

/* The comparison in which a pair did worst. Rates are GB/s in one direction. */
typedef struct {
    float measured, reference;
    float margin; /* the measured rate over the lowest healthy one */
    unsigned char basis;
    bool both_ways, staged;
    bool judged; /* shown to be sound or slow by a limit or by siblings */
} PairResult;

/* By the slots of the GPU that acts and of its peer. NULL if the report has no such rates. */
PairResult *peer_results(const RuleContext *context);

/* What the links of an NVLink path carry at the least, in GB/s of data. */
double nvlink_least_rate(const Graph *graph, const GraphPath *path);
/* Whether it is known to have no working NVLink, or its paths are known one by one. */
bool nvlinks_are_accounted_for(const RuleContext *context, const Device *device);
