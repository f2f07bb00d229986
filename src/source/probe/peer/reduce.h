/* One rank's part in a ring all-reduce of the ranks' stamps. */
#pragma once

#include "source/probe/peer/stamp.h"

typedef struct {
    size_t rank, count, chunk_bytes;
    const PeerMemory *own;
    /* Each has room for two chunks: one is written while the other is read. */
    Place incoming, outgoing;
} Rank;

/* Every rank must finish a step before any starts the next. After the last, each holds the sum in
 * its scratch region. */
size_t reduce_step_count(size_t ranks);
void reduce_queue_step(Gpu *gpu, const Rank *rank, size_t step);
