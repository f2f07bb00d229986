/* Turns CUPTI's kinds of record on and off. One thread at a time.
 *
 * A kind that is turned off while another thread is within a CUDA call leaves CUPTI 13.0 damaged
 * for good: it loses kernels, or repeats correlation numbers, on which PyTorch's profiler aborts.
 * So recording is never paused to save time, and calls are chosen only while CUDA starts. */
#pragma once

#include "trace/cupti_loader.h"

CuptiResult activities_operations(bool on);
/* The runtime's launches, copies, waits and allocations. Does nothing with a CUPTI that can record
 * only all calls or none, which would slow PyTorch's launches by a third. */
void activities_start_calls(void);
void activities_stop_calls(void);
/* Records managed memory's moves from now on, where CUPTI can. */
void activities_paging(void);
/* Whether anyone in this process is recording kernels. */
bool activities_in_use(void);
/* The function's name if its calls are of interest, or NULL. Any thread may call it. */
const char *activities_call_name(uint32_t function);
