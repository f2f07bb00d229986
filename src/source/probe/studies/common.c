#include "source/probe/studies/common.h"

#include <string.h>

#define SMALLEST_STUDY_BYTES (2 * MIB)

uint32_t data_word(size_t index, uint32_t salt)
{
    uint32_t mixed = ((uint32_t)index + salt * 0x9e3779b9U) * 0x2c1b3c6dU;
    mixed = (mixed ^ mixed >> 15) * 0x297a2d39U;
    return 0x3f000000U | mixed >> 9;
}

float data_float(size_t index, uint32_t salt)
{
    uint32_t word = data_word(index, salt);
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

void data_fill(ProbeRun *run, Buffer buffer, uint32_t salt)
{
    uint32_t count = (uint32_t)(buffer.bytes / sizeof(uint32_t));
    Launch launch = probe_launch_over(run, "study_data", "k_data", count);
    launch.arguments[0] = ARGUMENT(buffer.handle);
    launch.arguments[1] = ARGUMENT(count);
    launch.arguments[2] = ARGUMENT(salt);
    gpu_launch(run->gpu, &launch);
    gpu_wait(run->gpu);
}

Buffer data_buffer(ProbeRun *run, size_t bytes, uint32_t salt)
{
    Buffer buffer = gpu_allocate(run->gpu, bytes);
    data_fill(run, buffer, salt);
    return buffer;
}

bool study_on_cpu(const ProbeRun *run)
{
    return fact_is_true(run->gpu->facts, FACT_IS_CPU);
}

size_t study_fit(ProbeRun *run, size_t wanted, size_t count)
{
    size_t bytes = probe_fit(run, wanted, count);
    if (bytes >= wanted)
        return wanted;
    if (bytes < SMALLEST_STUDY_BYTES) {
        probe_incident(run, INCIDENT_UNAVAILABLE, run->name, "Too little memory is free.");
        return 0;
    }
    probe_incident(run, INCIDENT_REDUCED, run->name,
                   "The %s probe's buffers were shrunk from %s to %s to fit the free memory.",
                   run->name, text_bytes(wanted).text, text_bytes(bytes).text);
    return bytes;
}

size_t study_uncached_bytes(const ProbeRun *run)
{
    if (!study_on_cpu(run))
        return GIB;
    /* A CPU takes long over a GPU's size, and states its last cache truly. */
    size_t bytes = 64 * MIB;
    while (bytes < GIB && (double)bytes < 8 * fact_number(run->gpu->facts, FACT_L2_BYTES))
        bytes *= 2;
    return bytes;
}

size_t study_next_size(size_t bytes, size_t steps, size_t grain)
{
    size_t octave = 1;
    while (octave * 2 <= bytes)
        octave *= 2;
    size_t step = octave / steps > grain ? octave / steps : grain;
    return (bytes / step + 1) * step;
}

bool study_verify(ProbeRun *run, bool correct, const char *what)
{
    return probe_verify(run, correct, run->name, "%s gave a wrong result.", what);
}

uint32_t study_read_word(Gpu *gpu, Buffer buffer, size_t index)
{
    uint32_t word = 0;
    gpu_read(gpu, &word, buffer, index * sizeof word, sizeof word);
    return word;
}

void study_add_point(Measurement *curve, double x, double y)
{
    if (known(x) && known(y))
        measurement_add_point(curve, x == floor(x) ? x : probe_rounded(x, 4), probe_rounded(y, 4));
}

double study_time_on_host(Gpu *gpu, void *launch)
{
    double began = clock_seconds();
    gpu_launch(gpu, launch);
    gpu_wait(gpu);
    return clock_seconds() - began;
}

double study_time_by_events(Gpu *gpu, void *launch)
{
    return probe_time_once(gpu, launch);
}
