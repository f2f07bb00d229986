/* The probes of `gpuwhy bench`, which record how a device behaves as curves. */
#pragma once

#include "source/probe/probe.h"

extern const Probe latency_probe, inflight_probe, blocks_probe, launch_probe, memory_probe,
    host_probe, indexing_probe, linalg_probe;
