/* How many blocks of a kernel fit one SM at a time, and what keeps more out. */
#pragma once

#include "model/facts.h"

typedef enum {
    OCCUPANCY_UNKNOWN, /* the device's facts do not say */
    OCCUPANCY_THREADS, /* the SM's warp slots; the SM is full unless the size divides them badly */
    OCCUPANCY_BLOCKS,  /* the SM's block slots */
    OCCUPANCY_REGISTERS,
    OCCUPANCY_SHARED_MEMORY,
} OccupancyLimit;

typedef struct {
    int blocks, warps; /* resident in one SM; 0 if a block does not fit, or the limit is unknown */
    int max_warps;     /* that an SM can hold */
    double share;      /* warps over max_warps; NAN if unknown */
    OccupancyLimit limit;
} Occupancy;

/* `registers` is per thread and `shared_bytes` per block, static plus dynamic. Pass -1 for either
 * if it is not known; it then limits nothing. */
Occupancy occupancy_of(const Facts *device, int threads, int registers, int shared_bytes);

/* "warp slots", "block slots", "registers", "shared memory" or "unknown". */
const char *occupancy_limit_name(OccupancyLimit limit);
