/* Fills device memory with data that can be checked there. Sizes are whole MiB. */
#pragma once

#include "source/probe/probe.h"

#define PATTERN_ELEMENT_BYTES 16
/* The elements that each thread of k_read takes. */
#define PATTERN_READS_PER_THREAD 4

/* A zeroed counter for the kernels that check. */
Buffer pattern_counter(Gpu *gpu);
/* Its value; it is zeroed again. */
uint32_t pattern_take_count(Gpu *gpu, Buffer counter);

/* A launch of a kernel of stream.cl over the whole buffer; the caller adds the arguments. */
Launch pattern_launch(const ProbeRun *run, const char *kernel, size_t bytes, int per_thread);

/* Different salts give different data. */
void pattern_fill(const ProbeRun *run, Buffer buffer, uint32_t salt);
/* Whether the buffer holds that data. If not, records wrong data under `step`. */
bool pattern_verify(ProbeRun *run, Buffer buffer, uint32_t salt, Buffer counter, const char *step);
/* The same for a counter that a checking kernel has just filled. */
bool pattern_none_wrong(ProbeRun *run, Buffer counter, size_t bytes, const char *step);
