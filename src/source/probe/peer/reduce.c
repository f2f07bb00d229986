/* The ranks wait for each other on their CPUs, between kernels. A kernel that waited for another
 * GPU would never end if that GPU's worker died, or if both shared one card. */
#include "source/probe/peer/reduce.h"

/* NONE in kernels/peer.cl. */
#define NO_VECTOR UINT32_MAX
#define MOST_REDUCE_REPEATS 64

size_t reduce_step_count(size_t ranks)
{
    return 2 * ranks - 1;
}

/* At step s a rank handles chunk (rank - s). It adds its own term for the first `count` steps, at
 * the last of which the chunk is complete; from then on it keeps what it passes along. */
void reduce_queue_step(Gpu *gpu, const Rank *rank, size_t step)
{
    size_t count = rank->count;
    uint32_t vectors = (uint32_t)(rank->chunk_bytes / VECTOR_BYTES);
    uint32_t chunk = (uint32_t)((rank->rank + 2 * count - step) % count) * vectors;
    uint32_t term =
        step < count ? place_vector(place_in(rank->own, REGION_SOURCE)) + chunk : NO_VECTOR;
    uint32_t result =
        step >= count - 1 ? place_vector(place_in(rank->own, REGION_SCRATCH)) + chunk : NO_VECTOR;
    uint32_t in = step > 0 ? place_vector(rank->incoming) + (step - 1) % 2 * vectors : NO_VECTOR;
    uint32_t out = step < reduce_step_count(count) - 1
                       ? place_vector(rank->outgoing) + step % 2 * vectors
                       : NO_VECTOR;
    gpu_launch(
        gpu,
        &(Launch){.kernel = gpu_kernel(gpu, "peer", "k_peer_ring"),
                  .blocks = vectors / STAMP_THREADS,
                  .threads = STAMP_THREADS,
                  .arguments = {ARGUMENT(rank->own->arena.handle), ARGUMENT(term), ARGUMENT(result),
                                ARGUMENT(rank->incoming.buffer.handle), ARGUMENT(in),
                                ARGUMENT(rank->outgoing.buffer.handle), ARGUMENT(out)}});
}

static Place receiving_place(const PeerMemory *memory, bool staged)
{
    return staged ? (Place){memory->staging.space.mapped, 0} : place_in(memory, REGION_INBOX);
}

/* The GPU's time for the steps that send, or NAN if another rank stopped coming. The last step only
 * stores, which a library that cuts chunks into a pipeline hides behind the others. */
static double reduce_once(Gpu *gpu, const Rank *rank, const StagingMemory *barrier,
                          uint64_t *ticket)
{
    double seconds = 0, latest = 0;
    for (size_t step = 0; step < reduce_step_count(rank->count); step++) {
        if (!gpu_ok(gpu) ||
            !staging_barrier(barrier, rank->rank, rank->count, ++*ticket, PEER_PATIENCE_SECONDS))
            return NAN;
        gpu_timer_start(gpu, LANE_MAIN);
        reduce_queue_step(gpu, rank, step);
        gpu_timer_stop(gpu, LANE_MAIN);
        seconds += latest;
        latest = gpu_timer_seconds(gpu, LANE_MAIN);
    }
    return seconds;
}

static json_t *repeat_reduce(PeerExchange *exchange, const Rank *rank, const StagingMemory *barrier,
                             Stamp sum, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    uint64_t ticket = (uint64_t)member_int(arguments, "run", 0) << 32;
    size_t repeats = (size_t)fmin(member_int(arguments, "repeats", 1), MOST_REDUCE_REPEATS);
    double times[MOST_REDUCE_REPEATS + 1], wall_times[MOST_REDUCE_REPEATS + 1];
    /* The first pass warms up. */
    for (size_t i = 0; i <= repeats; i++) {
        double began = clock_seconds();
        times[i] = reduce_once(gpu, rank, barrier, &ticket);
        wall_times[i] = clock_seconds() - began;
        if (!known(times[i]))
            return json_pack("{sb}", "stalled", true);
    }
    json_t *reply = json_object();
    member_set_number(reply, "seconds", numbers_median(times + 1, repeats));
    member_set_number(reply, "wall_seconds", numbers_median(wall_times + 1, repeats));
    member_set_number(reply, "wrong",
                      stamp_consume(gpu, place_in(rank->own, REGION_SCRATCH),
                                    rank->count * rank->chunk_bytes, sum, exchange->wrong));
    return reply;
}

json_t *exchange_reduce(PeerExchange *exchange, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    const json_t *ranks = json_object_get(arguments, "ranks");
    Rank rank = {.count = json_array_size(ranks), .own = &exchange->own};
    Stamp sum = {0};
    int next = NO_DEVICE;
    for (size_t i = 0; i < rank.count; i++) {
        int index = (int)json_integer_value(json_array_get(ranks, i));
        sum.slope += stamp_of(index).slope;
        sum.offset += stamp_of(index).offset;
        if (index == exchange->own.index) {
            rank.rank = i;
            next = (int)json_integer_value(json_array_get(ranks, (i + 1) % rank.count));
        }
    }
    if (rank.count < 2) {
        trouble_set(&gpu->trouble, INCIDENT_UNAVAILABLE, NULL, "A ring needs two GPUs.");
        return NULL;
    }
    bool staged_in = member_is_true(arguments, "staged_in");
    if (staged_in)
        staging_pin(&exchange->own.staging, gpu);
    rank.chunk_bytes = exchange_size(arguments, "chunk_bytes", region_bytes(rank.own));
    rank.incoming = receiving_place(rank.own, staged_in);
    rank.outgoing =
        receiving_place(exchange_peer(exchange, next), member_is_true(arguments, "staged_out"));

    StagingMemory barrier = staging_attach(member_int(arguments, "barrier", -1), &gpu->trouble);
    json_t *reply = gpu_ok(gpu) ? repeat_reduce(exchange, &rank, &barrier, sum, arguments) : NULL;
    /* The sums that passed through must not make a later transfer look right. */
    stamp_fill(gpu, place_in(rank.own, REGION_INBOX), 2 * rank.chunk_bytes, (Stamp){0});
    gpu_wait(gpu);
    staging_detach(&barrier, gpu);
    return reply;
}
