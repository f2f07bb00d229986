/* One all-reduce done twice: around a ring, as NCCL does it, and by the library. Whole numbers are
 * summed, so that every element of the result has exactly one right value. */
#include "mpi/exchange.h"
#include "mpi/orders.h"

#include <stdint.h>
#include <stdlib.h>

#define ELEMENTS (ALLREDUCE_BYTES / sizeof(uint32_t))
#define REPEATS 3

typedef struct {
    MpiExchange exchange;
    size_t position, count;
    int previous, next;
    MPI_Comm members;
    uint32_t *values, *scratch;
} MpiReduction;

/* Odd, so that no rank's part can vanish from a sum. */
static uint32_t weight_of(size_t element)
{
    return (uint32_t)element * 2654435761U | 1;
}

static void fill(MpiReduction *reduction)
{
    for (size_t i = 0; i < ELEMENTS; i++)
        reduction->values[i] = weight_of(i) * (uint32_t)(reduction->position + 1);
}

static bool is_right(const MpiReduction *reduction)
{
    uint32_t total = (uint32_t)(reduction->count * (reduction->count + 1) / 2);
    bool right = true;
    for (size_t i = 0; i < ELEMENTS; i++)
        right &= reduction->values[i] == weight_of(i) * total;
    return right;
}

typedef struct {
    uint32_t *values;
    size_t count;
} RingChunk;

/* The chunk that this rank sends in `step`; it is the one that it received in the step before. */
static RingChunk chunk_at(const MpiReduction *ring, size_t step)
{
    size_t number = (ring->position + 2 * ring->count - step) % ring->count;
    size_t start = number * ELEMENTS / ring->count, end = (number + 1) * ELEMENTS / ring->count;
    return (RingChunk){ring->values + start, end - start};
}

/* Each chunk goes round once collecting the sum, and once more handing it out. */
static void reduce_around_ring(MpiReduction *ring)
{
    size_t hops = ring->count - 1;
    for (size_t step = 0; ring->count > 1 && step < 2 * hops; step++) {
        bool collecting = step < hops;
        RingChunk out = chunk_at(ring, step), in = chunk_at(ring, step + 1);
        exchange_swap(&ring->exchange, ring->next, out.values, out.count * sizeof(uint32_t),
                      ring->previous, collecting ? ring->scratch : in.values,
                      in.count * sizeof(uint32_t));
        /* The library's own loop, so that the two differ only in how they move data. */
        if (collecting && !failed(ring->exchange.error))
            exchange_check(&ring->exchange, MPI_Reduce_local(ring->scratch, in.values,
                                                             (int)in.count, MPI_UINT32_T, MPI_SUM));
    }
}

static void line_up_ring(MpiReduction *ring)
{
    for (size_t step = 0; step + 1 < ring->count; step++)
        exchange_swap(&ring->exchange, ring->next, ring->values, 0, ring->previous, ring->scratch,
                      0);
}

static void reduce_by_library(MpiReduction *reduction)
{
    exchange_check(&reduction->exchange, MPI_Allreduce(MPI_IN_PLACE, reduction->values, ELEMENTS,
                                                       MPI_UINT32_T, MPI_SUM, reduction->members));
}

static void line_up_library(MpiReduction *reduction)
{
    exchange_check(&reduction->exchange, MPI_Barrier(reduction->members));
}

static void time_repeats(MpiReduction *reduction, void (*line_up)(MpiReduction *),
                         void (*reduce)(MpiReduction *), json_t *reply)
{
    reduction->values = alloc_zeroed(ELEMENTS, sizeof(uint32_t));
    reduction->scratch = alloc_zeroed(ELEMENTS / reduction->count + 1, sizeof(uint32_t));
    double best = INFINITY;
    bool right = true;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        fill(reduction);
        line_up(reduction);
        double start = clock_seconds();
        reduce(reduction);
        best = fmin(best, clock_seconds() - start);
        if (failed(reduction->exchange.error))
            return;
        right &= is_right(reduction);
    }
    member_set_number(reply, "seconds", best);
    member_set_flag(reply, "wrong", !right);
    free(reduction->values);
    free(reduction->scratch);
}

static MpiReduction reduction_for(const json_t *order, Error *error)
{
    int count = member_int(order, "count", 1);
    return (MpiReduction){
        .exchange = exchange_begin(order, error),
        .position = (size_t)member_int(order, "position", 0),
        .count = count > 1 ? (size_t)count : 1,
        .previous = member_int(order, "previous", NOBODY),
        .next = member_int(order, "next", NOBODY),
    };
}

void serve_ring(const json_t *order, json_t *reply, Error *error)
{
    MpiReduction ring = reduction_for(order, error);
    time_repeats(&ring, line_up_ring, reduce_around_ring, reply);
}

/* These calls block; the watchdog keeps their deadline. */
void serve_allreduce(const json_t *order, json_t *reply, Error *error)
{
    MpiReduction reduction = reduction_for(order, error);
    int color = member_known(order, "position") ? 0 : MPI_UNDEFINED;
    if (!exchange_check(
            &reduction.exchange,
            MPI_Comm_split(MPI_COMM_WORLD, color, (int)reduction.position, &reduction.members)) ||
        color == MPI_UNDEFINED)
        return;
    time_repeats(&reduction, line_up_library, reduce_by_library, reply);
    exchange_check(&reduction.exchange, MPI_Comm_free(&reduction.members));
}
