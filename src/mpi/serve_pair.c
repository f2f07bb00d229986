/* Latency and bandwidth between two ranks: one sends, and the other sends the same back. */
#include "base/file.h"
#include "device/backend.h"
#include "mpi/exchange.h"
#include "mpi/orders.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* At 50 GB/s a microsecond or two of latency is 2% of this message's time. */
#define LARGE_BYTES (4 * MIB)
#define SMALL_BYTES 8
/* The best trip counts, since other work on a server only ever adds time. */
#define LEAST_TRIPS 4
#define SMALL_SECONDS 0.02
#define LARGE_SECONDS 0.08

typedef struct {
    unsigned char *out, *in; /* in host memory, or the GPU's addresses */
} PairBuffers;

/* Made once and kept: a library registers memory on first use, and may hold it after a failure. */
static PairBuffers in_host;
static struct {
    Gpu *gpu;
    Buffer out, in;
} device;

bool library_takes_gpu_buffers(void)
{
    /* Open MPI and MPICH both have this, in versions that can be built with CUDA. */
    int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() == 1;
}

static void prepare_host_buffers(void)
{
    if (in_host.out)
        return;
    in_host = (PairBuffers){alloc_zeroed(LARGE_BYTES, 1), alloc_zeroed(LARGE_BYTES, 1)};
    for (size_t i = 0; i < LARGE_BYTES; i++)
        in_host.out[i] = (unsigned char)(1 + i % 251);
}

void serve_open_gpu(const json_t *order, json_t *reply, Error *error)
{
    (void)reply;
    if (!library_takes_gpu_buffers()) {
        fail(error, "this MPI library does not take them");
        return;
    }
    prepare_host_buffers();
    device.gpu = gpu_open(backend_with(CAN_PASS_TO_MPI), member_int(order, "ordinal", 0), NULL);
    device.out = gpu_allocate(device.gpu, LARGE_BYTES);
    device.in = gpu_allocate(device.gpu, LARGE_BYTES);
    gpu_write(device.gpu, device.out, 0, in_host.out, LARGE_BYTES);
    if (!gpu_ok(device.gpu))
        fail(error, "%s", device.gpu->trouble.error.message);
}

void close_gpu(void)
{
    if (device.gpu)
        gpu_close(device.gpu);
    device.gpu = NULL;
}

/* The time one way. */
static double best_trip(MpiExchange *exchange, int partner, PairBuffers buffers, size_t bytes,
                        double seconds)
{
    double best = INFINITY, end = INFINITY;
    for (int trip = 0; !failed(exchange->error) && (trip < LEAST_TRIPS || clock_seconds() < end);
         trip++) {
        double start = clock_seconds();
        exchange_swap(exchange, partner, buffers.out, bytes, partner, buffers.in, bytes);
        best = fmin(best, clock_seconds() - start);
        /* The first trip waits for the partner and opens the connection. */
        if (trip == 0)
            end = clock_seconds() + seconds;
    }
    return best / 2;
}

static bool came_back_intact(bool on_gpu, Error *error)
{
    if (on_gpu)
        gpu_read(device.gpu, in_host.in, device.in, 0, LARGE_BYTES);
    if (on_gpu && !gpu_ok(device.gpu))
        return fail(error, "%s", device.gpu->trouble.error.message);
    return memcmp(in_host.in, in_host.out, LARGE_BYTES) == 0 ||
           fail(error, "the data came back changed");
}

static void lead(MpiExchange *exchange, int partner, PairBuffers buffers, bool on_gpu,
                 json_t *reply)
{
    memset(in_host.in, 0, LARGE_BYTES);
    if (on_gpu)
        gpu_write(device.gpu, device.in, 0, in_host.in, LARGE_BYTES);
    double small = best_trip(exchange, partner, buffers, SMALL_BYTES, SMALL_SECONDS);
    double large = best_trip(exchange, partner, buffers, LARGE_BYTES, LARGE_SECONDS);
    exchange_swap(exchange, partner, buffers.out, 0, NOBODY, NULL, 0);
    if (!failed(exchange->error) && came_back_intact(on_gpu, exchange->error)) {
        member_set_number(reply, "latency_us", round(small * 1e9) / 1e3);
        member_set_number(reply, "bandwidth", round(LARGE_BYTES / large * 1e-3) / 1e6);
    }
}

/* An empty message ends it. */
static void echo(MpiExchange *exchange, int partner, unsigned char *buffer)
{
    for (size_t bytes;
         (bytes = exchange_swap(exchange, NOBODY, NULL, 0, partner, buffer, LARGE_BYTES));)
        exchange_swap(exchange, partner, buffer, bytes, NOBODY, NULL, 0);
}

/* How long this thread has been ready to run without a CPU, or NAN. */
static double seconds_queued(void)
{
    AUTO_TEXT Text statistics = {0};
    file_read("/proc/thread-self/schedstat", &statistics, &(Error){0});
    const char *second = strchr(text_view(&statistics), ' ');
    return second ? strtod(second, NULL) * 1e-9 : NAN;
}

void serve_pair(const json_t *order, json_t *reply, Error *error)
{
    prepare_host_buffers();
    bool on_gpu = member_is_true(order, "on_gpu");
    PairBuffers buffers = in_host;
    if (on_gpu)
        buffers = (PairBuffers){(void *)(uintptr_t)device.out.handle,
                                (void *)(uintptr_t)device.in.handle};
    MpiExchange exchange = exchange_begin(order, error);
    int partner = member_int(order, "partner", NOBODY);
    double start = clock_seconds(), queued = seconds_queued();
    if (member_is_true(order, "leads"))
        lead(&exchange, partner, buffers, on_gpu, reply);
    else
        echo(&exchange, partner, buffers.in);
    double wait = (seconds_queued() - queued) / (clock_seconds() - start);
    member_set_number(reply, "cpu_wait", round(wait * 100) / 100);
    /* A transfer that is still pending must not land in the next test's buffer. */
    if (failed(error) && !on_gpu)
        in_host = (PairBuffers){0};
}
