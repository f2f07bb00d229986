#include "trace/recorder.h"

#include "trace/activities.h"
#include "trace/buffers.h"
#include "trace/products.h"
#include "trace/records.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#define FLUSH_SECONDS 0.1
#define PROFILER_SECONDS 0.25
/* The job's profiler must be seen idle this many times in a row, as it may still be flushing. */
#define IDLE_LOOKS 3

typedef enum {
    RECORDING,
    WAITING, /* for the job's profiler to finish */
    RESUMED, /* it may start again unseen, so CUPTI is flushed only while the buffers are ours */
} RecorderStage;

static TraceRing *ring;
static RecorderStage stage;
static unsigned long requests_before;

static void mark(EventKind kind, int64_t at)
{
    if (!records_send(ring, (RingEvent){.kind = kind, .start = at, .end = at}, NULL))
        ring->dropped++;
}

static void fail_with(CuptiResult result)
{
    if (result != CUPTI_OK && ring->state <= TRACE_PAUSED) {
        ring->error = result;
        ring->state = TRACE_REFUSED;
    }
}

static bool has_pytorch(void)
{
    return loaded_library("libtorch_cpu.so");
}

static bool asked_for_buffers(void)
{
    unsigned long before = requests_before;
    requests_before = buffers_requests();
    return requests_before != before;
}

/* PyTorch's profiler keeps CUPTI alive unless told otherwise. Others may end it at any time. */
static void give_way(void)
{
    const char *teardown = getenv("TEARDOWN_CUPTI");
    bool lasts = has_pytorch() && !(teardown && strcmp(teardown, "1") == 0);
    mark(EVENT_WINDOW_CLOSES, record_clues.last_end ? record_clues.last_end : monotonic_ns());
    products_log(ring, false);
    buffers_shrink();
    ring->state = lasts ? TRACE_PAUSED : TRACE_YIELDED;
    stage = WAITING;
    asked_for_buffers();
}

static uint64_t usual_clock(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void await_profiler(void)
{
    static int idle_looks;
    /* A profiler that records only the CPU never takes the buffers over. */
    bool still_ours = asked_for_buffers();
    idle_looks = still_ours || !activities_in_use() ? idle_looks + 1 : 0;
    if (idle_looks < IDLE_LOOKS)
        return;
    idle_looks = 0;
    mark(EVENT_WINDOW_OPENS, monotonic_ns());
    ring->state = TRACE_ON;
    stage = RESUMED;
    if (still_ours)
        return;
    /* It has left a clock of its own, which counts the CPU's cycles. */
    if (cupti.cuptiActivityRegisterTimestampCallback)
        fail_with(cupti.cuptiActivityRegisterTimestampCallback(usual_clock));
    fail_with(buffers_register(ring));
    fail_with(activities_operations(true));
}

static void keep_recording(void)
{
    if (cupti.cuptiActivityFlushAll(0) == CUPTI_OK)
        buffers_resize(FLUSH_SECONDS);
    products_log(ring, record_clues.misaligned_products);
    if (record_clues.manages_memory)
        activities_paging();
}

double recorder_tend(void)
{
    if (stage == WAITING)
        await_profiler();
    else if (stage == RESUMED ? !activities_in_use()
                              : cupti_try_subscribing() == CUPTI_OTHER_SUBSCRIBER)
        give_way();
    else if (stage == RECORDING)
        keep_recording();
    return stage == RECORDING ? FLUSH_SECONDS : PROFILER_SECONDS;
}

void recorder_start(TraceRing *shared, TraceState loaded)
{
    ring = shared;
    ring->state = loaded;
    if (loaded == TRACE_YIELDED) {
        give_way();
    } else if (loaded == TRACE_ON) {
        /* Python's stacks are read from outside. */
        buffers_take_stacks(!dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
        fail_with(buffers_register(ring));
        fail_with(activities_operations(true));
        if (ring->state == TRACE_ON)
            activities_start_calls();
        else
            activities_operations(false);
    }
}

void recorder_stop(TraceState outcome, bool exiting)
{
    if (stage == RECORDING && cupti_try_subscribing() == CUPTI_OTHER_SUBSCRIBER)
        give_way();
    if (ring->state != TRACE_ON) {
        ring->state = ring->state == TRACE_PAUSED ? TRACE_YIELDED : ring->state;
        return;
    }
    products_log(ring, false);
    /* PyTorch may yet start its profiler, so there the records are only thrown away. */
    if (!exiting && !has_pytorch()) {
        activities_stop_calls();
        fail_with(activities_operations(false));
    }
    if (exiting || stage == RECORDING)
        fail_with(cupti.cuptiActivityFlushAll(FLUSH_FORCED));
    if (ring->state == TRACE_ON)
        ring->state = outcome;
}
