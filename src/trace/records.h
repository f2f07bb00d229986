/* Turns what CUPTI and the driver say into events. Any thread may call these. */
#pragma once

#include "trace/ring_writer.h"

/* Says which GPU each ordinal is. False until CUDA has started. */
bool records_describe_devices(TraceRing *ring);
void records_forward(TraceRing *ring, uint8_t *buffer, size_t valid_bytes);
