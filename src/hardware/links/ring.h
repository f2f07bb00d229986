/* Rings of GPUs, in which each sends to the next and all send at once. */
#pragma once

#include "hardware/links/graph.h"

/* With at most this many GPUs to choose from, the search always runs to its end. */
#define RING_EXACT_GPUS 8

typedef struct {
    Indices order;
    /* Of the slowest hop, where hops that share a wire share its rate. This is also the bus
     * bandwidth to expect of a ring all-reduce. NAN if no hop leaves a card. */
    double bandwidth;
    bool assumed; /* a hop rests on a link whose rate no source gave */
    int socket_crossings, cpu_hops;
    size_t limiting_hop; /* from order[limiting_hop] to the next */
    int limiting_link;   /* or NO_LINK */
    int limiting_share;  /* how many hops use that link in the same direction */
    bool exact;          /* no better ring exists */
} GpuRing;

/* The prediction for this order. */
GpuRing ring_predict(const Graph *graph, const Indices *order);
/* The best ring over all of `devices`: the widest, then the one with the fewest socket crossings,
 * then the one with the fewest passes through a CPU. */
GpuRing ring_best(const Graph *graph, const Indices *devices);
/* The best ring over any `wanted` of them. */
GpuRing ring_pick(const Graph *graph, const Indices *devices, size_t wanted);
/* Where NVLinks join GPUs in a mesh, NCCL runs several rings at once over different links. This is
 * the most that those can reach together; NAN if it is no more than the one ring. */
double ring_mesh_bandwidth(const Graph *graph, const GpuRing *ring);
/* By the three measures above. */
bool ring_is_better(const GpuRing *ring, const GpuRing *other);

void ring_clear(GpuRing *ring);
#define AUTO_RING __attribute__((cleanup(ring_clear)))
