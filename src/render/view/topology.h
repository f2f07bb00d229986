/* The topology's plan (model/diagnosis.h) in words. The caller frees each text. */
#pragma once

#include "model/report.h"

/* "PCIe switch", "GPU 3". */
char *topology_node_title(const json_t *node);
/* "GPUs 0-3", from a list of indices. */
char *topology_gpus(const json_t *list);

/* The class of the path between two positions of the plan's "paths", and its GB/s or NAN. */
typedef struct {
    const char *class;
    double bandwidth;
} PathCell;
PathCell topology_path(const json_t *paths, size_t row, size_t column);
/* What the classes of its paths mean. */
char *topology_legend(const json_t *paths);

/* "0 > 2 > 1", and what an all-reduce on it costs. */
char *ring_order_in_words(const json_t *ring);
char *ring_cost_in_words(const json_t *ring);

typedef struct {
    const char *name;
    char *text;
} RingTerm;
typedef LIST(RingTerm) RingTerms;
/* All that is known of the ring; nothing without a bandwidth. The caller frees the list too. */
RingTerms ring_terms(const json_t *ring);

/* "GPUs 0-3: numactl -C 0-15 -m 0" for each set of GPUs with the same CPUs. */
Strings topology_bindings(const json_t *plan);
Strings topology_assumptions(const json_t *plan);
