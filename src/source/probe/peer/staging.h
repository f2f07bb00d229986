/* Host memory that workers share: the way between GPUs that have no peer access, and the place
 * where the ranks of a ring wait for each other. It lasts as long as some worker holds it. */
#pragma once

#include "device/gpu.h"

typedef struct {
    int id;
    struct Barrier *barrier; /* NULL unless attached */
    Pinned space;            /* `mapped` is empty until staging_pin */
} StagingMemory;

StagingMemory staging_create(size_t bytes, Trouble *trouble);
StagingMemory staging_attach(int id, Trouble *trouble);
/* Lets the GPU reach the space. Does nothing the second time. */
void staging_pin(StagingMemory *staging, Gpu *gpu);
void staging_detach(StagingMemory *staging, Gpu *gpu);

/* Waits on the CPU until all `count` ranks have come to `ticket`, which only ever rises. False if
 * one has not after `seconds`. */
bool staging_barrier(const StagingMemory *staging, size_t rank, size_t count, uint64_t ticket,
                     double seconds);
