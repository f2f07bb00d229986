#include "source/probe/pattern.h"

#define THREADS 256

static const uint32_t zero;

Buffer pattern_counter(Gpu *gpu)
{
    Buffer counter = gpu_allocate(gpu, sizeof zero);
    gpu_write(gpu, counter, 0, &zero, sizeof zero);
    return counter;
}

uint32_t pattern_take_count(Gpu *gpu, Buffer counter)
{
    uint32_t count = 0;
    gpu_read(gpu, &count, counter, 0, sizeof count);
    if (count > 0)
        gpu_write(gpu, counter, 0, &zero, sizeof zero);
    return count;
}

Launch pattern_launch(const ProbeRun *run, const char *kernel, size_t bytes, int per_thread)
{
    Launch launch = {.kernel = gpu_kernel(run->gpu, "stream", kernel)};
    launch.threads = probe_threads(run, launch.kernel, THREADS);
    launch.blocks = bytes / PATTERN_ELEMENT_BYTES / per_thread / launch.threads;
    return launch;
}

void pattern_fill(const ProbeRun *run, Buffer buffer, uint32_t salt)
{
    Launch launch = pattern_launch(run, "k_write", buffer.bytes, 1);
    launch.arguments[0] = ARGUMENT(buffer.handle);
    launch.arguments[1] = ARGUMENT(salt);
    gpu_launch(run->gpu, &launch);
}

bool pattern_none_wrong(ProbeRun *run, Buffer counter, size_t bytes, const char *step)
{
    uint32_t wrong = pattern_take_count(run->gpu, counter);
    if (wrong > 0)
        probe_incident(
            run, INCIDENT_WRONG_DATA, step,
            "A %s buffer did not hold the data that was written: %u of its checks failed.",
            text_bytes(bytes).text, wrong);
    return wrong == 0 && gpu_ok(run->gpu);
}

bool pattern_verify(ProbeRun *run, Buffer buffer, uint32_t salt, Buffer counter, const char *step)
{
    Launch launch = pattern_launch(run, "k_read", buffer.bytes, PATTERN_READS_PER_THREAD);
    launch.arguments[0] = ARGUMENT(buffer.handle);
    launch.arguments[1] = ARGUMENT(salt);
    launch.arguments[2] = ARGUMENT(counter.handle);
    gpu_launch(run->gpu, &launch);
    return pattern_none_wrong(run, counter, buffer.bytes, step);
}
