/* What the studies share: their data, their sizes, and how they verify and record. */
#pragma once

#include "source/probe/probe.h"

/* As a float it lies in [0.5, 1). Different salts give unrelated data. */
uint32_t data_word(size_t index, uint32_t salt);
float data_float(size_t index, uint32_t salt);
/* A new buffer that holds the pattern. */
Buffer data_buffer(ProbeRun *run, size_t bytes, uint32_t salt);
void data_fill(ProbeRun *run, Buffer buffer, uint32_t salt);

bool study_on_cpu(const ProbeRun *run);
/* probe_fit, with an incident that says so if the size shrank. 0 if too little is left. */
size_t study_fit(ProbeRun *run, size_t wanted, size_t count);
/* A working set of which the device's caches hold only a small part. */
size_t study_uncached_bytes(const ProbeRun *run);
/* The next of `steps` sizes in each doubling, a multiple of `grain`. */
size_t study_next_size(size_t bytes, size_t steps, size_t grain);

/* Whether to go on: the Gpu is ok and `correct` holds. A wrong result becomes an incident. */
bool study_verify(ProbeRun *run, bool correct, const char *what);
uint32_t study_read_word(Gpu *gpu, Buffer buffer, size_t index);
/* Leaves out a point that was not measured. */
void study_add_point(Measurement *curve, double x, double y);

/* The seconds that the host sees pass for a launch and the wait for it; `launch` is a Launch. */
double study_time_on_host(Gpu *gpu, void *launch);
/* The same by the device's events. */
double study_time_by_events(Gpu *gpu, void *launch);
