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
 * The JSON form of a report also shows the diagnosis's plan here (model/diagnosis.h). */
#pragma once

#include "model/report.h"

#define TOPOLOGY_SECTION "topology"

/* Unknown rates are NAN, and unknown texts NULL. Other unknown numbers are -1. */
typedef struct {
    const char *kind;
    int parent, number;
    double rate;
    const char *bus_id, *name, *cpus;
} RecordedNode;

typedef struct {
    const char *kind;
    int from, to;
    double rate;
} RecordedLink;

typedef struct {
    const char *vendor;
    int family, model;
} RecordedCpu;

typedef struct {
    const char *source;
    RecordedCpu cpu;
    LIST(RecordedNode) nodes;
    LIST(RecordedLink) links;
} RecordedGraph;

typedef struct {
    const char *name; /* of a NIC */
    LIST(const char *) classes;
} RecordedRow;

typedef struct {
    Indices devices;
    LIST(RecordedRow) rows, nics;
} RecordedMatrix;

typedef struct {
    const char *graph;
} TopologyGaps;

typedef struct {
    bool recorded; /* false if the report has no such section */
    RecordedGraph graph;
    RecordedMatrix matrix;
    TopologyGaps unknown; /* why a member could not be recorded */
    Indices chosen;
    int pick; /* 0 for all */
} RecordedTopology;

/* Its texts point into the report. Positions and indices are as recorded, and may be wrong. */
RecordedTopology topology_of(const Report *report);
void topology_clear(RecordedTopology *topology);
#define AUTO_TOPOLOGY __attribute__((cleanup(topology_clear)))

/* Removes the plan that a saved report shows in the section, since diagnose() makes a new one. */
void topology_drop_plan(Report *report);
