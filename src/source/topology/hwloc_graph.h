/* hwloc's view of a machine as the report's "graph". For workers only. */
#pragma once

#include <hwloc.h>
#include <jansson.h>

/* A "gpu" node also gets the vendor, name, uuid and pci_id that hwloc knows. */
json_t *graph_from_hwloc(hwloc_topology_t topology);
