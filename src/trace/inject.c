/* The library that CUDA loads into a watched program. It prints nothing, never waits for the
 * watcher, and on any failure leaves the program to run untraced. */
#include "trace/cupti_loader.h"
#include "trace/records.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define TICK_US 100000
#define STARTING_TICK_US 5000
/* The watcher is taken for dead after this many ticks without a heartbeat. */
#define SILENT_TICKS 30

/* CUPTI keeps a buffer until all its work has ended, so on a busy GPU until it is full. Sizing each
 * to last about a tick bounds what a crash loses, and keeps a launch storm cheap. */
#define SMALLEST_BUFFER ((size_t)4 << 10)
#define LARGEST_BUFFER ((size_t)2 << 20)
#define MOST_BYTES_LENT ((size_t)64 << 20)

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

static TraceRing *ring;
static pid_t traced_process;
static _Atomic size_t bytes_lent, buffer_bytes = SMALLEST_BUFFER, bytes_this_tick;
/* Held while calling CUPTI, so that the process does not exit in the middle of a flush. */
static pthread_mutex_t tending = PTHREAD_MUTEX_INITIALIZER;
static bool devices_described;

/* From malloc, since a profiler that takes over may free it. Without one CUPTI drops records. */
static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    size_t wanted = buffer_bytes;
    *buffer = bytes_lent + wanted <= MOST_BYTES_LENT ? malloc(wanted) : NULL;
    *size = *buffer ? wanted : 0;
    *most_records = 0;
    bytes_lent += *size;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t valid_bytes)
{
    if (buffer && getpid() == traced_process) {
        records_forward(ring, buffer, valid_bytes);
        size_t dropped = 0;
        if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
            ring->dropped += dropped;
    }
    bytes_this_tick += valid_bytes;
    bytes_lent -= size;
    free(buffer);
}

static void resize_buffers(void)
{
    size_t used = atomic_exchange(&bytes_this_tick, 0), size = SMALLEST_BUFFER;
    while (size < LARGEST_BUFFER && size * 4 <= used)
        size *= 2;
    buffer_bytes = size;
}

static void disable_kinds(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (cupti.cuptiActivityDisable(kinds[i]) != CUPTI_SUCCESS)
            return;
}

/* The remaining functions need `tending`. A profiler that has come since owns CUPTI's settings and
 * buffers, so from then on they are left alone. */
static bool still_tracing(void)
{
    if (ring->state == TRACE_ON &&
        cupti_try_subscribing() == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        ring->state = TRACE_YIELDED;
    return ring->state == TRACE_ON;
}

static void describe_devices(void)
{
    if (!devices_described)
        devices_described = records_describe_devices(ring);
}

static void flush_last(TraceState outcome)
{
    describe_devices();
    ring->error = cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    ring->state = ring->error == CUPTI_SUCCESS ? outcome : TRACE_REFUSED;
}

static void tend_once(bool watched)
{
    describe_devices();
    if (!devices_described && watched)
        return;
    if (!still_tracing())
        return;
    if (!watched) {
        disable_kinds();
        flush_last(ring->stop_wanted ? TRACE_FINISHED : TRACE_UNWATCHED);
    } else if (cupti.cuptiActivityFlushAll(0) == CUPTI_SUCCESS) {
        resize_buffers();
    }
}

static void *tend(__attribute__((unused)) void *argument)
{
    uint64_t heartbeat = 0;
    unsigned silent_us = 0, pause_us = STARTING_TICK_US;
    while (ring->state == TRACE_ON) {
        usleep(pause_us);
        uint64_t latest = ring->heartbeat;
        silent_us = latest == heartbeat ? silent_us + pause_us : 0;
        heartbeat = latest;
        pthread_mutex_lock(&tending);
        if (ring->state == TRACE_ON)
            tend_once(!ring->stop_wanted && silent_us < SILENT_TICKS * TICK_US);
        pause_us = devices_described ? TICK_US : STARTING_TICK_US;
        pthread_mutex_unlock(&tending);
    }
    return NULL;
}

static void finish(void)
{
    /* A forked child inherits this handler, but neither the thread nor a working CUDA. */
    if (getpid() != traced_process)
        return;
    pthread_mutex_lock(&tending);
    if (still_tracing())
        flush_last(TRACE_FINISHED);
    pthread_mutex_unlock(&tending);
}

/* The program's signals are for the program's threads. */
static bool start_tending(void)
{
    sigset_t all, before;
    sigfillset(&all);
    if (pthread_sigmask(SIG_SETMASK, &all, &before) != 0)
        return false;
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, tend, NULL) == 0 && pthread_detach(thread) == 0;
    return pthread_sigmask(SIG_SETMASK, &before, NULL) == 0 && started;
}

static CUptiResult start_recording(void)
{
    CUptiResult result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < sizeof kinds / sizeof *kinds; i++)
        result = cupti.cuptiActivityEnable(kinds[i]);
    if (result != CUPTI_SUCCESS)
        return result;
    ring->state = TRACE_ON;
    return atexit(finish) == 0 && start_tending() ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY;
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* Called from within cuInit. Any answer but 1 could fail that call. */
int InitializeInjection(void)
{
    if (traced_process)
        return 1;
    traced_process = getpid();
    ring = ring_open();
    if (!ring)
        return 1;
    TraceState state = cupti_load(ring);
    if (state != TRACE_ON) {
        ring->state = state;
        return 1;
    }
    ring->error = start_recording();
    if (ring->error != CUPTI_SUCCESS) {
        disable_kinds();
        ring->state = TRACE_REFUSED;
    }
    return 1;
}
