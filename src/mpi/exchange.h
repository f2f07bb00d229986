/* Timed traffic between ranks, apart from the messages. As with a Gpu, the first failure is kept,
 * and from then on every call does nothing. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <mpi.h>

#define NOBODY MPI_PROC_NULL

typedef struct {
    double seconds, deadline;
    int tag; /* the order's own, so that what an earlier, failed one left behind matches nothing */
    Error *error;
} MpiExchange;

/* Collective over all ranks. */
bool exchanges_prepare(void);

MpiExchange exchange_begin(const json_t *order, Error *error);
bool exchange_check(MpiExchange *exchange, int mpi_code);
/* Sends and receives at once; either rank may be NOBODY. Returns the bytes received. After a
 * failure MPI may still use the buffers, so they must never be freed. */
size_t exchange_swap(MpiExchange *exchange, int to, const void *out, size_t out_bytes, int from,
                     void *in, size_t in_bytes);
