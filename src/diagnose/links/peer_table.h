/* One matrix of rates while it is being judged. */
#pragma once

#include "diagnose/links/peer_rates.h"

/* What is looked up once for each GPU. */
typedef struct {
    const Device *device;
    int node;
    size_t slot;
    double pcie;          /* GB/s on its rated link, or NAN */
    double board_rate;    /* GB/s of NVLink to any peer, where only its model tells; else NAN */
    bool may_lack_nvlink; /* its model's NVLinks need not reach every peer */
} PeerGpu;

/* It covers only the matrix's own GPUs, so that many small matrices of a large machine stay cheap.
 * A cell is a row times `count`, plus a column. */
typedef struct {
    const Graph *graph;
    size_t count;
    PeerGpu *members;
    double *rates; /* in one direction */
    bool both_ways, staged;
    const double *access; /* these two are the whole machine's, by slots */
    PairResult *results;
} RateTable;

GraphPath peer_path_at(const RateTable *table, size_t cell);
PairResult *peer_result_at(const RateTable *table, size_t cell);
bool peer_is_staged(const RateTable *table, size_t cell);
/* Holds a cell against `share` of the reference, and keeps the result if it is the pair's worst. */
void peer_hold(const RateTable *table, size_t cell, Basis basis, double reference, double share);
void peer_hold_against_like_paths(const RateTable *table);
void peer_hold_against_siblings(const RateTable *table);
