#include "source/probe/pattern.h"

/* As in kernels/stream.cl. */
#define ELEMENT_BYTES 16
#define READS_PER_THREAD 4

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

Launch pattern_launch(const ProbeRun *run, const char *kernel, size_t bytes)
{
    return probe_launch_over(run, "stream", kernel, bytes / ELEMENT_BYTES);
}

Launch pattern_writer(const ProbeRun *run, const Buffer *buffer, const uint32_t *salt)
{
    Launch launch = pattern_launch(run, "k_write", buffer->bytes);
    launch.arguments[0] = ARGUMENT(buffer->handle);
    launch.arguments[1] = ARGUMENT(*salt);
    return launch;
}

Launch pattern_reader(const ProbeRun *run, const Buffer *buffer, const uint32_t *salt,
                      const Buffer *counter)
{
    Launch launch = pattern_launch(run, "k_read", buffer->bytes / READS_PER_THREAD);
    launch.arguments[0] = ARGUMENT(buffer->handle);
    launch.arguments[1] = ARGUMENT(*salt);
    launch.arguments[2] = ARGUMENT(counter->handle);
    return launch;
}

void pattern_fill(const ProbeRun *run, Buffer buffer, uint32_t salt)
{
    Launch write = pattern_writer(run, &buffer, &salt);
    gpu_launch(run->gpu, &write);
}

bool pattern_none_wrong(ProbeRun *run, Buffer counter, size_t bytes, FigureId figure)
{
    uint32_t wrong = pattern_take_count(run->gpu, counter);
    return probe_verify(
        run, wrong == 0, figure_catalog[figure].id,
        "A %s buffer did not hold the data that was written: %u of its checks failed.",
        text_bytes(bytes).text, wrong);
}

bool pattern_verify(ProbeRun *run, Buffer buffer, uint32_t salt, Buffer counter, FigureId figure)
{
    Launch read = pattern_reader(run, &buffer, &salt, &counter);
    gpu_launch(run->gpu, &read);
    return pattern_none_wrong(run, counter, buffer.bytes, figure);
}
