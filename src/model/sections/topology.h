/* The report's "topology" section.
 *
 * Sources record one of:
 *
 * "graph", which is also the reply to the worker request "topology" ({} for this machine, or
 * {xml: text} for an export):
 *     {source: "live" or "hwloc-xml",
 *      cpu: {vendor: "GenuineIntel", "AuthenticAMD", "IBM", ...; family, model},
 *      nodes: [{kind, parent, rate, number, bus_id, name, cpus}],
 *      links: [{from, to, kind: "nvlink" or "xgmi", rate}]}
 *   kind    "socket", "numa", "host-bridge", "switch", "gpu", "nic" or "nvswitch"
 *   parent  the position of an earlier node; absent for a socket. Levels may be left out.
 *   rate    GB/s each way of the PCIe link to the parent, before packet overhead (15.75 for
 *           Gen3 x16), or of all the links between two nodes
 *   number  of a socket or NUMA node, which also have `cpus` ("0-15,32-47")
 *   bus_id  joins a "gpu" to the report's device; a switch has its upstream port's
 *   A device's own facts count for more than the graph: FACT_PCIE_* give its rate, and FACT_NVLINKS
 *   and FACT_C2C_RATE its links. So `links` is needed only where there is no NVML.
 *
 * "matrix", a pasted `nvidia-smi topo -m`:
 *     {devices: [0, 1], classes: [["X", "NV2"], ["NV2", "X"]], nics: [{name, classes}]}
 *
 * `gpuwhy topo` may add "chosen" (the GPUs to plan for) and "pick" (how many of them to use).
 *
 * topology_plan derives "tree", "paths", "uplinks", "affinity", "assumptions" and "ring", which
 * docs/topology.md describes. */
#pragma once

#define TOPOLOGY_SECTION "topology"
