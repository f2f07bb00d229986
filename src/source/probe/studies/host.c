/* Copies between host and device by size, as the program that waits for them sees them. */
#include "device/numa.h"
#include "source/probe/studies/common.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_COPY 1024
#define ITEM_BYTES 16
#define CHECKED_WORDS 64 /* at each end of a copy */
#define HOST_POINT_SECONDS 0.004

typedef struct {
    bool to_device, pageable, by_kernel;
    uint32_t *host;
    Buffer device, mapped;
    size_t bytes;
    Kernel kernel;
    unsigned threads;
} HostCopy;

static double time_copy(Gpu *gpu, void *context)
{
    const HostCopy *copy = context;
    if (copy->by_kernel) {
        uint32_t count = (uint32_t)(copy->bytes / ITEM_BYTES);
        uint64_t from = (copy->to_device ? copy->mapped : copy->device).handle;
        uint64_t to = (copy->to_device ? copy->device : copy->mapped).handle;
        return study_time_on_host(
            gpu, &(Launch){copy->kernel, (count + copy->threads - 1) / copy->threads, copy->threads,
                           .arguments = {ARGUMENT(from), ARGUMENT(to), ARGUMENT(count)}});
    }
    double began = clock_seconds();
    if (copy->to_device)
        gpu_upload(gpu, LANE_MAIN, copy->device, 0, copy->host, copy->bytes);
    else
        gpu_download(gpu, LANE_MAIN, copy->host, copy->device, 0, copy->bytes);
    gpu_wait(gpu);
    return clock_seconds() - began;
}

/* The last words of each size lie beyond every earlier one, so only this copy can have set them. */
static bool arrived(Gpu *gpu, const HostCopy *copy, uint32_t salt)
{
    const size_t firsts[] = {0, copy->bytes / sizeof(uint32_t) - CHECKED_WORDS};
    for (size_t end = 0; end < COUNT_OF(firsts); end++) {
        uint32_t words[CHECKED_WORDS] = {0};
        if (copy->to_device)
            gpu_read(gpu, words, copy->device, firsts[end] * sizeof(uint32_t), sizeof words);
        else
            memcpy(words, copy->host + firsts[end], sizeof words);
        for (size_t i = 0; i < CHECKED_WORDS; i++)
            if (words[i] != data_word(firsts[end] + i, salt))
                return false;
    }
    return true;
}

static bool measure_curve(ProbeRun *run, HostCopy *copy, uint32_t salt)
{
    if (copy->to_device)
        for (size_t i = 0; i < copy->device.bytes / sizeof(uint32_t); i++)
            copy->host[i] = data_word(i, salt);
    else
        data_fill(run, copy->device, salt);

    Measurement *curve = probe_record_curve(run, FIGURE_HOST_BY_SIZE);
    member_set_text(curve->params, "direction", copy->to_device ? "to_device" : "from_device");
    member_set_text(curve->params, "memory", copy->pageable ? "pageable" : "pinned");
    member_set_text(curve->params, "engine", copy->by_kernel ? "kernel" : "copy");
    for (copy->bytes = SMALLEST_COPY; copy->bytes <= copy->device.bytes; copy->bytes *= 2) {
        Estimate time = probe_sample(run, time_copy, copy, HOST_POINT_SECONDS);
        if (!study_verify(run, arrived(run->gpu, copy, salt), "A copy between host and device"))
            return false;
        study_add_point(curve, copy->bytes, copy->bytes / time.value / 1e9);
    }
    return true;
}

static bool measure_both_ways(ProbeRun *run, HostCopy copy, uint32_t salt)
{
    copy.to_device = true;
    if (!measure_curve(run, &copy, salt))
        return false;
    copy.to_device = false;
    return measure_curve(run, &copy, salt + 1);
}

/* Of the device's and the host's budgets, the smaller decides. */
static size_t largest_copy(ProbeRun *run)
{
    size_t fitting = study_fit(run, study_on_cpu(run) ? 16 * MIB : 64 * MIB, 1), bytes = fitting;
    while (bytes > MIB && 2 * bytes > run->worker->host_budget)
        bytes /= 2;
    if (bytes < fitting)
        probe_incident(run, INCIDENT_REDUCED, run->name,
                       "The largest copy was shrunk to %s to fit the host's free memory.",
                       text_bytes(bytes).text);
    return bytes;
}

static void measure_all(ProbeRun *run)
{
    Gpu *gpu = run->gpu;
    size_t bytes = largest_copy(run);
    if (!bytes)
        return;
    Pinned pinned = gpu_pin(gpu, bytes);
    HostCopy copy = {
        .host = pinned.data, .mapped = pinned.mapped, .device = data_buffer(run, bytes, 0)};
    if (!gpu_ok(gpu) || !measure_both_ways(run, copy, 10))
        return;

    AUTO_FREE uint32_t *pageable = alloc_zeroed(bytes, 1);
    if (!measure_both_ways(
            run, (HostCopy){.pageable = true, .host = pageable, .device = copy.device}, 20))
        return;

    if (!gpu_can(gpu, CAN_MAP_HOST) && !study_on_cpu(run)) {
        probe_incident(run, INCIDENT_UNAVAILABLE, figure_catalog[FIGURE_HOST_BY_SIZE].id,
                       "Copies by a kernel are left out: OpenCL may move a mapped buffer to the "
                       "device.");
        return;
    }
    copy.by_kernel = true;
    copy.kernel = gpu_kernel(gpu, "study_memory", "k_move");
    copy.threads = probe_threads(run, copy.kernel, 256);
    measure_both_ways(run, copy, 30);
}

static void measure(ProbeRun *run)
{
    numa_enter(fact_int(run->gpu->facts, FACT_NUMA_NODE, -1));
    measure_all(run);
    numa_leave();
}

const ProbeCode host_probe = {.measure = measure};
