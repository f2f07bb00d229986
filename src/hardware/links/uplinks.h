/* PCIe switches whose one link towards the CPU serves several GPUs. */
#pragma once

#include "hardware/links/graph.h"

typedef struct {
    Indices gpus;
    int link;
    double widest, total; /* of the GPUs' own links, GB/s on the wire */
} Uplink;

typedef LIST(Uplink) Uplinks;

/* Those that are narrower than their GPUs' links together. Of switches in a row above the same
 * GPUs, only the one with the narrowest uplink. */
Uplinks graph_shared_uplinks(const Graph *graph);
void uplinks_clear(Uplinks *uplinks);
#define AUTO_UPLINKS __attribute__((cleanup(uplinks_clear)))
