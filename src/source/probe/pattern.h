/* Fills device memory with data that can be checked there. Sizes are whole MiB.
 *
 * Two other kinds of data have uses that this one lacks: the host can work out any word of the
 * studies' (studies/common.h), and a sum of stamps is a stamp (peer/stamp.h). */
#pragma once

#include "source/probe/probe.h"

/* A zeroed counter for the kernels that check. */
Buffer pattern_counter(Gpu *gpu);
/* Waits for its value, and leaves it zero. */
uint32_t pattern_take_count(Gpu *gpu, Buffer counter);

/* A launch of a kernel of stream.cl over the whole buffer; the caller adds the arguments. */
Launch pattern_launch(const ProbeRun *run, const char *kernel, size_t bytes);
/* The launches that fill and that check a buffer. They point to their arguments. */
Launch pattern_writer(const ProbeRun *run, const Buffer *buffer, const uint32_t *salt);
Launch pattern_reader(const ProbeRun *run, const Buffer *buffer, const uint32_t *salt,
                      const Buffer *counter);

/* Different salts give different data. */
void pattern_fill(const ProbeRun *run, Buffer buffer, uint32_t salt);
/* Whether the buffer holds that data. If not, records wrong data for the figure. */
bool pattern_verify(ProbeRun *run, Buffer buffer, uint32_t salt, Buffer counter, FigureId figure);
/* The same for a counter that a checking kernel has just filled. */
bool pattern_none_wrong(ProbeRun *run, Buffer counter, size_t bytes, FigureId figure);
