/* The "peer" request, by which the parent has workers move data between their GPUs. Its "action"
 * is one of those below. GPUs are named by their index in the report, and times are by
 * worker_clock(), which all processes share.
 *
 * prepare {bytes, staging_bytes, ordinals} -> {bytes, staging_bytes, handle, staging, reaches}
 *     Makes buffers of up to these sizes. `reaches` has a flag for each of the ordinals.
 * link {peers: [{index, bytes, handle} or {index, staging}]} -> {}
 *     Maps each peer's GPU memory or host staging memory, and unmaps all others.
 * move {kind, peer, upload, bytes, start, seconds}
 *     -> a timing with {rate, wall_rate, spread, bytes, wrong}
 *     Repeats a transfer of up to `bytes`. `upload` adds copies from the host, beside it. `rate` is
 *     by the GPU's timer and `wall_rate` by the host's clock.
 * verify {sender, bytes, staged} -> {wrong}
 *     Checks what the sender left here, and clears it.
 * gather {peers, buffer_bytes, bytes, uncached, start} -> {began, ended, seconds, wrong}
 *     Reads `bytes` from each peer in one kernel.
 * reduce {ranks, barrier, run, chunk_bytes, repeats, staged_in, staged_out}
 *     -> {seconds, wall_seconds, wrong} or {stalled}
 *     One rank's part in a ring all-reduce. `barrier` is the staging memory in which the ranks
 * meet. release -> {}
 *
 * A timing is {busy_from, timed_from, timed_until, busy_until}; `wrong` counts 32-bit words. */
#pragma once

#include "device/gpu.h"

#define PEER_REQUEST "peer"
/* What a GPU needs for anything but uploads. */
#define PEER_CAPABILITIES (CAN_IPC | CAN_PEER_COPY)

/* The kinds of move. */
#define MOVE_READ "read"   /* a kernel loads from the peer */
#define MOVE_WRITE "write" /* a kernel stores to the peer */
#define MOVE_COPY "copy"   /* a kernel loads here and stores to the peer */
#define MOVE_PULL "pull"   /* the copy engine, from the peer */
#define MOVE_PUSH "push"   /* the copy engine, to the peer */
#define MOVE_STAGE "stage" /* the copy engine, to the peer's staging memory */
#define MOVE_RELAY "relay" /* the copy engine passes on to the peer what `upload` brings */
#define MOVE_CHASE "chase" /* dependent loads; `rate` is in loads, not bytes, a second */

/* Where an upload comes from. */
#define UPLOAD_STAGING "staging"
#define UPLOAD_PINNED "pinned"

/* Every size is a multiple of this. */
#define PEER_GRAIN ((size_t)64 << 10)
/* The most GPUs that one GPU may map where there is no NVSwitch. */
#define PEER_MAX_MAPPED 8
/* How long a rank waits for the others before it gives the ring up. */
#define PEER_PATIENCE_SECONDS 2.0
