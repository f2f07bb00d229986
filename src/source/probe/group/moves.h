/* Transfers that several workers make at the same time, timed and verified. */
#pragma once

#include "source/probe/group/gpu_group.h"

typedef struct {
    const GroupGpu *actor, *peer;
    const char *kind, *upload; /* MOVE_* and UPLOAD_*; either may be NULL */
    size_t set;                /* moves with the same number count only if they overlapped */
} MoveRequest;

typedef struct {
    double rate; /* GB/s, or loads a nanosecond; NAN after an incident or wrong data */
    double spread;
    bool wrong;
} MoveOutcome;

typedef LIST(MoveRequest) MoveRequests;

/* One outcome for each order, of which an actor has at most one. Peers must have been mapped.
 * `length` multiplies the time that the group's effort allows. */
MoveOutcome *moves_run(const GpuGroup *group, const MoveRequests *orders, double length);

/* Traffic between two GPUs. */
typedef struct {
    const GroupGpu *actor, *peer;
    MoveOutcome outcome; /* both ways, the rate is the sum */
} PeerPair;
typedef LIST(PeerPair) PeerPairs;

/* Maps both sides of each pair, and drops the pairs for which that fails. */
void pairs_map(const GpuGroup *group, PeerPairs *pairs, bool staged);
/* Runs one kind of move on all pairs at once. */
void pairs_run(const GpuGroup *group, PeerPairs *pairs, const char *kind, bool both_ways,
               double length);
