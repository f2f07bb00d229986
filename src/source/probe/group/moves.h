/* Transfers that several workers make at the same time, timed and verified. */
#pragma once

#include "source/probe/group/team.h"

typedef struct {
    const Member *actor, *peer;
    const char *kind, *upload; /* MOVE_* and UPLOAD_*; either may be NULL */
    size_t crew;               /* the figures of a crew count only if they were taken together */
} Order;

typedef struct {
    double rate; /* GB/s, or loads a nanosecond; NAN after an incident or wrong data */
    double spread;
    bool wrong;
} Outcome;

typedef LIST(Order) Orders;

/* One outcome for each order, of which an actor has at most one. Peers must have been mapped.
 * `length` multiplies the time that the team's effort allows. */
Outcome *moves_run(const Team *team, const Orders *orders, double length);

/* Traffic between two GPUs. */
typedef struct {
    const Member *actor, *peer;
    Outcome outcome; /* both ways, the rate is the sum */
} Pairing;
typedef LIST(Pairing) Pairings;

/* Maps both sides of each pair, and drops the pairs for which that fails. */
void pairings_map(const Team *team, Pairings *pairings, bool staged);
/* Runs one kind of move on all pairs at once. */
void pairings_run(const Team *team, Pairings *pairings, const char *kind, bool both_ways,
                  double length);
