#include "model/sections/network.h"

#include <stdlib.h>

static Indices read_ranks(const NetworkTests *tests, const json_t *object, const char *name)
{
    Indices ranks = {0};
    for (size_t i = 0; i < json_array_size(json_object_get(object, name)); i++) {
        double rank = member_number_at(object, name, i);
        if (rank >= 0 && rank < tests->ranks.count)
            LIST_ADD(ranks, (int)rank);
    }
    return ranks;
}

static double positive(const json_t *object, const char *name)
{
    double number = member_number(object, name);
    return number > 0 && number < 1e30 ? number : NAN;
}

static void read_pair(NetworkTests *tests, const json_t *pair)
{
    AUTO_INDICES Indices ranks = read_ranks(tests, pair, PAIR_TEST_RANKS);
    if (ranks.count != 2 || ranks.items[0] == ranks.items[1])
        return;
    indices_sort(&ranks);
    LIST_ADD(tests->pairs, (PairTest){
                               .a = ranks.items[0],
                               .b = ranks.items[1],
                               .on_gpu = member_is_true(pair, PAIR_TEST_ON_GPU),
                               .retest = member_is_true(pair, PAIR_TEST_RETEST),
                               .bandwidth = positive(pair, PAIR_TEST_BANDWIDTH),
                               .latency_us = positive(pair, PAIR_TEST_LATENCY_US),
                               .cpu_wait = member_number(pair, PAIR_TEST_CPU_WAIT),
                               .failure = member_text(pair, PAIR_TEST_FAILURE),
                           });
}

NetworkTests network_tests_read(const json_t *section)
{
    NetworkTests tests = {.gpu_buffers_skipped = member_text(section, NETWORK_GPU_BUFFERS_SKIPPED)};
    const json_t *ranks = json_object_get(section, NETWORK_RANKS);
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        LIST_ADD(tests.ranks,
                 (TestedRank){member_text(rank, RANK_HOST_NAME), member_text(rank, RANK_LOST_IN)});
    }
    const json_t *pairs = json_object_get(section, NETWORK_PAIRS);
    for (size_t i = 0; i < json_array_size(pairs); i++)
        read_pair(&tests, json_array_get(pairs, i));
    const json_t *allreduce = json_object_get(section, NETWORK_ALLREDUCE);
    tests.allreduce = (AllreduceTest){
        .ring = read_ranks(&tests, allreduce, ALLREDUCE_TEST_RANKS),
        .wrong_ranks = read_ranks(&tests, allreduce, ALLREDUCE_TEST_WRONG_RANKS),
        .bytes = member_number(allreduce, ALLREDUCE_TEST_BYTES),
        .ring_seconds = member_number(allreduce, ALLREDUCE_TEST_RING_SECONDS),
        .library_seconds = member_number(allreduce, ALLREDUCE_TEST_LIBRARY_SECONDS),
        .failure = member_text(allreduce, ALLREDUCE_TEST_FAILURE),
    };
    return tests;
}

void network_tests_clear(NetworkTests *tests)
{
    free(tests->ranks.items);
    free(tests->pairs.items);
    indices_clear(&tests->allreduce.ring);
    indices_clear(&tests->allreduce.wrong_ranks);
}
