#include "mpi/exchange.h"

#include "worker/worker.h"

#include <sched.h>

/* Spinning this long times any healthy round trip exactly; after it, ranks that share a CPU need
 * their turn. */
#define SPIN_SECONDS 20e-6
/* The least that MPI guarantees. */
#define TAG_COUNT 32768

static MPI_Comm traffic;

bool exchanges_prepare(void)
{
    return MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN) == MPI_SUCCESS &&
           MPI_Comm_dup(MPI_COMM_WORLD, &traffic) == MPI_SUCCESS;
}

MpiExchange exchange_begin(const json_t *order, Error *error)
{
    double seconds = member_number(order, "seconds");
    return (MpiExchange){seconds, clock_seconds() + seconds,
                         member_int(order, "serial", 0) % TAG_COUNT, error};
}

bool exchange_check(MpiExchange *exchange, int mpi_code)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (mpi_code != MPI_SUCCESS)
        fail(exchange->error, "MPI reported an error (%s)",
             MPI_Error_string(mpi_code, text, &length) == MPI_SUCCESS ? text : "unknown");
    return !failed(exchange->error);
}

static bool await(MpiExchange *exchange, MPI_Request *requests, MPI_Status *statuses)
{
    double start = clock_seconds();
    for (int done = 0; exchange_check(exchange, MPI_Testall(2, requests, &done, statuses));) {
        if (done)
            return true;
        double now = clock_seconds();
        if (now > exchange->deadline || workers_interrupted())
            return fail(exchange->error, "the exchange did not finish in %s",
                        text_seconds(exchange->seconds).text);
        if (now - start > SPIN_SECONDS)
            sched_yield();
    }
    return false;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test */
size_t exchange_swap(MpiExchange *exchange, int to, const void *out, size_t out_bytes, int from,
                     void *in, size_t in_bytes)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int received = 0;
    if (failed(exchange->error))
        return 0;
    if (from != NOBODY)
        exchange_check(exchange, MPI_Irecv(in, (int)in_bytes, MPI_BYTE, from, exchange->tag,
                                           traffic, &requests[0]));
    if (to != NOBODY)
        exchange_check(exchange, MPI_Isend(out, (int)out_bytes, MPI_BYTE, to, exchange->tag,
                                           traffic, &requests[1]));
    if (await(exchange, requests, statuses) && from != NOBODY)
        exchange_check(exchange, MPI_Get_count(&statuses[0], MPI_BYTE, &received));
    return failed(exchange->error) ? 0 : (size_t)received;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
