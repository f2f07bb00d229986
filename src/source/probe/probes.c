#include "source/probe/studies/studies.h"

/* clang-format off */
const Probe *const probes[] = {
    /* First, since it finds the users that NVML does not show. */
    &timeslice_probe,
    &bandwidth_probe,
    &compute_probe,
    &chase_probe,
    &copies_probe,
    &queue_probe,
    &latency_probe,
    &inflight_probe,
    &blocks_probe,
    &launch_probe,
    &memory_probe,
    &host_probe,
    &indexing_probe,
    &linalg_probe,
    /* Last, since it leaves the card hot. */
    &sustained_probe,
    NULL,
};
/* clang-format on */
