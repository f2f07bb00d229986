/* Which ranks talk to each other when. No rank is in two pairs of one round. */
#pragma once

#include "base/indices.h"

/* Up to ten ranks this is every pair; beyond, each rank still meets this many others. */
#define SCHEDULE_MOST_ROUNDS 9

typedef struct {
    int a, b;
} RankPair;
typedef LIST(RankPair) RankPairs;

size_t schedule_round_count(size_t rank_count);
RankPairs schedule_round(const Indices *ranks, size_t round);
/* Moves as many of `wanted` as can run at once into a round, earliest first. Every rank must be
 * below `rank_limit`. */
RankPairs schedule_take_round(RankPairs *wanted, size_t rank_limit);
