/* Launching the kernels of kernels/peer.cl that write, check and copy stamps. */
#pragma once

#include "source/probe/pattern.h"
#include "source/probe/peer/exchange.h"

#define STAMP_THREADS 256
#define VECTOR_BYTES 16
/* What a block of a reading kernel loads. */
#define READ_BLOCK_BYTES (STAMP_THREADS * VECTOR_BYTES * 4)

/* The data that shows where a buffer came from: word i is i * slope + offset. */
typedef struct {
    uint32_t slope, offset;
} Stamp;
/* Each GPU has its own. */
Stamp stamp_of(int index);

/* As in kernels/peer.cl. */
typedef struct {
    uint64_t address;
    Stamp stamp;
} GatherSource;

typedef struct {
    Buffer buffer;
    size_t offset;
} Place;
Place place_in(const PeerMemory *memory, Region region);
/* The offset as the kernels take it. */
uint32_t place_vector(Place place);

/* These queue a kernel in LANE_MAIN; `bytes` is a multiple of PEER_GRAIN. */
void stamp_fill(Gpu *gpu, Place to, size_t bytes, Stamp stamp);
void stamp_copy(Gpu *gpu, Place to, Place from, size_t bytes);
void stamp_read(Gpu *gpu, Place from, size_t bytes, Stamp stamp, Buffer wrong);
void stamp_chase(Gpu *gpu, Buffer from, size_t bytes, uint32_t loads, Stamp stamp, Buffer wrong);

/* The wrong words at a place, which is then cleared so that old data cannot pass a later check. */
uint32_t stamp_consume(Gpu *gpu, Place place, size_t bytes, Stamp stamp, Buffer wrong);
