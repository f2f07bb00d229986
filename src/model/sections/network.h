/* The "network" section: what gpuwhy-mpi measured between its ranks. Any member may be missing. */
#pragma once

#include "model/report.h"

#define SECTION_NETWORK "network"

#define NETWORK_LIBRARY "library"
#define NETWORK_GPU_BUFFERS_SKIPPED "gpu_buffers_skipped"
#define NETWORK_RANKS "ranks"
#define NETWORK_PAIRS "pairs"
#define NETWORK_ALLREDUCE "allreduce"

#define RANK_HOST_NAME "host_name"
#define RANK_LOST_IN "lost_in"

#define PAIR_TEST_RANKS "ranks"
#define PAIR_TEST_ROUND "round"
#define PAIR_TEST_ON_GPU "on_gpu"
#define PAIR_TEST_RETEST "retest"
#define PAIR_TEST_LATENCY_US "latency_us"
#define PAIR_TEST_BANDWIDTH "bandwidth"
#define PAIR_TEST_FAILURE "failure"
#define PAIR_TEST_CPU_WAIT "cpu_wait"

#define ALLREDUCE_TEST_RANKS "ranks"
#define ALLREDUCE_TEST_BYTES "bytes"
#define ALLREDUCE_TEST_RING_SECONDS "ring_seconds"
#define ALLREDUCE_TEST_LIBRARY_SECONDS "library_seconds"
#define ALLREDUCE_TEST_FAILURE "failure"
#define ALLREDUCE_TEST_WRONG_RANKS "wrong_ranks"

typedef struct {
    const char *host_name;
    const char *lost_in; /* the step in which it stopped answering */
} TestedRank;

typedef struct {
    int a, b; /* ranks; a < b */
    bool on_gpu, retest;
    double bandwidth, latency_us; /* the first in GB/s */
    double cpu_wait;              /* the share of the time that either rank queued for a CPU */
    const char *failure;
} PairTest;

typedef struct {
    Indices ring;
    Indices wrong_ranks; /* those that ended with a wrong sum */
    double bytes, ring_seconds, library_seconds;
    const char *failure;
} AllreduceTest;

typedef struct {
    LIST(TestedRank) ranks;
    LIST(PairTest) pairs; /* in the order in which they ran */
    AllreduceTest allreduce;
    const char *gpu_buffers_skipped; /* the reason */
} NetworkTests;

/* `section` may be NULL, and texts point into it. What is not known is NULL or NAN, and ranks
 * that the section does not list are left out. */
NetworkTests network_tests_read(const json_t *section);
void network_tests_clear(NetworkTests *tests);
#define AUTO_NETWORK_TESTS __attribute__((cleanup(network_tests_clear)))
