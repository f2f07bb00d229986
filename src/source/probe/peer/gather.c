/* A fixed amount read from several peers by one kernel. */
#include "source/probe/peer/stamp.h"

json_t *exchange_gather(PeerExchange *exchange, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    const json_t *peers = json_object_get(arguments, "peers");
    GatherSource owners[PEER_MAX_MAPPED] = {0};
    uint32_t count = 0;
    for (; count < json_array_size(peers) && count < COUNT_OF(owners); count++) {
        int index = (int)json_integer_value(json_array_get(peers, count));
        owners[count] =
            (GatherSource){exchange_peer(exchange, index)->arena.handle, stamp_of(index)};
    }
    Buffer table = exchange->owners;
    gpu_write(gpu, table, 0, owners, sizeof owners);

    size_t buffer_bytes = exchange_size(arguments, "buffer_bytes", region_bytes(&exchange->own));
    uint32_t mask = (uint32_t)(buffer_bytes / VECTOR_BYTES - 1);
    uint32_t uncached = member_is_true(arguments, "uncached");
    Launch launch = {.kernel = gpu_kernel(gpu, "peer", "k_peer_gather"),
                     .blocks = count,
                     .threads = STAMP_THREADS,
                     .arguments = {ARGUMENT(table.handle), ARGUMENT(count), ARGUMENT(mask),
                                   ARGUMENT(uncached), ARGUMENT(exchange->wrong.handle)}};
    /* A kernel's first launch loads it. */
    gpu_launch(gpu, &launch);
    gpu_wait(gpu);
    launch.blocks *= exchange_size(arguments, "bytes", 256 * GIB) / READ_BLOCK_BYTES;

    exchange_await_start(arguments);
    double began = clock_seconds();
    gpu_launch_timed(gpu, &launch, 1);
    double seconds = gpu_timer_seconds(gpu, LANE_MAIN), ended = clock_seconds();

    json_t *reply = json_object();
    member_set_number(reply, "began", began);
    member_set_number(reply, "ended", ended);
    member_set_number(reply, "seconds", seconds);
    member_set_number(reply, "wrong", pattern_take_count(gpu, exchange->wrong));
    return reply;
}
