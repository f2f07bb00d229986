#include "diagnose/fleet/schedule.h"

/* The ranks sit on a circle with an odd number of seats; one more, if any, sits in the middle. */
static size_t seat_count(size_t rank_count)
{
    return rank_count % 2 ? rank_count : rank_count - 1;
}

size_t schedule_round_count(size_t rank_count)
{
    if (rank_count < 2)
        return 0;
    size_t seats = seat_count(rank_count);
    return seats < SCHEDULE_MOST_ROUNDS ? seats : SCHEDULE_MOST_ROUNDS;
}

/* A round pairs the seats whose numbers have one sum. The sums are spread evenly, so that every
 * rank meets near and far partners. */
RankPairs schedule_round(const Indices *ranks, size_t round)
{
    RankPairs pairs = {0};
    size_t rounds = schedule_round_count(ranks->count), seats = seat_count(ranks->count);
    for (size_t seat = 0; round < rounds && seat < seats; seat++) {
        size_t partner = (round * seats / rounds + seats - seat) % seats;
        if (partner == seat)
            partner = seats;
        if (partner > seat && partner < ranks->count)
            LIST_ADD(pairs, (RankPair){ranks->items[seat], ranks->items[partner]});
    }
    return pairs;
}

RankPairs schedule_take_round(RankPairs *wanted, size_t rank_limit)
{
    AUTO_FREE bool *busy = alloc_zeroed(rank_limit, sizeof *busy);
    RankPairs round = {0};
    size_t kept = 0;
    FOR_EACH(pair, *wanted) {
        if (busy[pair.a] || busy[pair.b]) {
            wanted->items[kept++] = pair;
        } else {
            busy[pair.a] = busy[pair.b] = true;
            LIST_ADD(round, pair);
        }
    }
    wanted->count = kept;
    return round;
}
