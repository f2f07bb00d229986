#include "source/probe/peer/stamp.h"

Stamp stamp_of(int index)
{
    uint32_t turn = (uint32_t)index + 1;
    return (Stamp){(0x9e3779b9u * turn) | 1, 0x85ebca6bu * turn};
}

Place place_in(const PeerMemory *memory, Region region)
{
    return (Place){memory->arena, region * region_bytes(memory)};
}

uint32_t place_vector(Place place)
{
    return (uint32_t)(place.offset / VECTOR_BYTES);
}

void stamp_fill(Gpu *gpu, Place to, size_t bytes, Stamp stamp)
{
    uint32_t first = place_vector(to);
    gpu_launch(gpu, &(Launch){.kernel = gpu_kernel(gpu, "peer", "k_peer_fill"),
                              .blocks = bytes / VECTOR_BYTES / STAMP_THREADS,
                              .threads = STAMP_THREADS,
                              .arguments = {ARGUMENT(to.buffer.handle), ARGUMENT(first),
                                            ARGUMENT(stamp.slope), ARGUMENT(stamp.offset)}});
}

void stamp_copy(Gpu *gpu, Place to, Place from, size_t bytes)
{
    uint32_t to_first = place_vector(to), from_first = place_vector(from);
    gpu_launch(gpu, &(Launch){.kernel = gpu_kernel(gpu, "peer", "k_peer_copy"),
                              .blocks = bytes / VECTOR_BYTES / STAMP_THREADS,
                              .threads = STAMP_THREADS,
                              .arguments = {ARGUMENT(to.buffer.handle), ARGUMENT(to_first),
                                            ARGUMENT(from.buffer.handle), ARGUMENT(from_first)}});
}

void stamp_read(Gpu *gpu, Place from, size_t bytes, Stamp stamp, Buffer wrong)
{
    uint32_t first = place_vector(from);
    gpu_launch(gpu, &(Launch){.kernel = gpu_kernel(gpu, "peer", "k_peer_read"),
                              .blocks = bytes / READ_BLOCK_BYTES,
                              .threads = STAMP_THREADS,
                              .arguments = {ARGUMENT(from.buffer.handle), ARGUMENT(first),
                                            ARGUMENT(stamp.slope), ARGUMENT(stamp.offset),
                                            ARGUMENT(wrong.handle)}});
}

void stamp_chase(Gpu *gpu, Buffer from, size_t bytes, uint32_t loads, Stamp stamp, Buffer wrong)
{
    uint32_t mask = (uint32_t)(bytes / VECTOR_BYTES - 1);
    gpu_launch(gpu, &(Launch){.kernel = gpu_kernel(gpu, "peer", "k_peer_chase"),
                              .blocks = 1,
                              .threads = 1,
                              .arguments = {ARGUMENT(from.handle), ARGUMENT(mask), ARGUMENT(loads),
                                            ARGUMENT(stamp.slope), ARGUMENT(stamp.offset),
                                            ARGUMENT(wrong.handle)}});
}

uint32_t stamp_consume(Gpu *gpu, Place place, size_t bytes, Stamp stamp, Buffer wrong)
{
    stamp_read(gpu, place, bytes, stamp, wrong);
    stamp_fill(gpu, place, bytes, (Stamp){0});
    return pattern_take_count(gpu, wrong);
}
