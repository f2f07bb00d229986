#include "hardware/occupancy.h"

/* NVIDIA's allocation rules, as the toolkit's occupancy calculator applies them. */
#define REGISTER_GRAIN 256
#define SHARED_RESERVED_FROM_AMPERE 1024

static double round_up(double value, double grain)
{
    return ceil(value / grain) * grain;
}

/* Each warp scheduler has its own part of the register file, and a warp cannot span two. */
static double blocks_by_registers(const Facts *device, int registers, int warp_size, double warps)
{
    bool gp100 = fact_int(device, FACT_CC_MAJOR, 0) == 6 && fact_int(device, FACT_CC_MINOR, 0) == 0;
    double parts = gp100 ? 2 : 4;
    double per_warp = round_up((double)registers * warp_size, REGISTER_GRAIN);
    return floor(floor(fact_number(device, FACT_SM_REGISTERS) / parts / per_warp) * parts / warps);
}

static double blocks_by_shared_memory(const Facts *device, double shared_bytes)
{
    double per_block = fact_int(device, FACT_CC_MAJOR, 0) >= 8
                           ? round_up(shared_bytes + SHARED_RESERVED_FROM_AMPERE, 128)
                           : round_up(shared_bytes, 256);
    return floor(fact_number(device, FACT_SM_SHARED_BYTES) / per_block);
}

/* A tie keeps the earlier limit, so that a full SM is put down to its warp slots. */
static void tighten(Occupancy *occupancy, double blocks, OccupancyLimit limit)
{
    if (blocks >= 0 && blocks < occupancy->blocks) {
        occupancy->blocks = (int)blocks;
        occupancy->limit = limit;
    }
}

Occupancy occupancy_of(const Facts *device, int threads, int registers, int shared_bytes)
{
    int warp_size = fact_int(device, FACT_WARP_SIZE, 0);
    int sm_threads = fact_int(device, FACT_MAX_SM_THREADS, 0);
    if (threads <= 0 || warp_size <= 0 || sm_threads < warp_size)
        return (Occupancy){.share = NAN};

    int warps = (threads - 1) / warp_size + 1;
    Occupancy occupancy = {.max_warps = sm_threads / warp_size, .limit = OCCUPANCY_THREADS};
    if (threads <= fact_int(device, FACT_MAX_BLOCK_THREADS, threads))
        occupancy.blocks = occupancy.max_warps / warps;
    tighten(&occupancy, fact_number(device, FACT_MAX_SM_BLOCKS), OCCUPANCY_BLOCKS);
    if (registers > 0)
        tighten(&occupancy, blocks_by_registers(device, registers, warp_size, warps),
                OCCUPANCY_REGISTERS);
    if (shared_bytes > 0)
        tighten(&occupancy, blocks_by_shared_memory(device, shared_bytes), OCCUPANCY_SHARED_MEMORY);

    occupancy.warps = occupancy.blocks * warps;
    occupancy.share = (double)occupancy.warps / occupancy.max_warps;
    return occupancy;
}

const char *occupancy_limit_name(OccupancyLimit limit)
{
    static const char *const names[] = {"unknown", "warp slots", "block slots", "registers",
                                        "shared memory"};
    return names[limit];
}
