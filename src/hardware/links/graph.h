/* A machine as nodes and links, and the paths between its GPUs. GPUs are named by their index in
 * the report. Every rate is GB/s in one direction; the two directions have their own wires. */
#pragma once

#include "model/report.h"

#define NO_NODE (-1)
#define NO_LINK (-1)
#define MACHINE_NODE 0
/* Deeper nodes are hung from their ancestor at this depth; real machines reach about 8. */
#define GRAPH_MAX_DEPTH 15

typedef enum {
    NODE_MACHINE,
    NODE_SOCKET,
    NODE_NUMA,
    NODE_HOST_BRIDGE,
    NODE_SWITCH,
    NODE_GPU,
    NODE_NIC,
    NODE_NVSWITCH,
    NODE_FABRIC, /* all NVSwitches as one, since no source lists the links between them */
} NodeKind;

typedef enum {
    LINK_INTERNAL, /* within a CPU: never the limit */
    LINK_SOCKET,
    LINK_PCIE,
    LINK_NVLINK,
    LINK_XGMI,
    LINK_C2C,
} LinkKind;

typedef struct {
    LinkKind kind;
    int from, to;  /* nodes; in the tree, from the child to its parent */
    int count;     /* of NVLinks bonded together, or 0 if unknown */
    double rate;   /* on the wire; NAN for LINK_INTERNAL and LINK_SOCKET */
    double usable; /* what large transfers between GPUs get of it */
    bool assumed;  /* no source gave the rate: good for planning, not for judging */
} Link;

/* Texts point into the report. */
typedef struct {
    NodeKind kind;
    int parent, depth;
    int uplink;                /* the link to the parent */
    int fabric_link, cpu_link; /* a GPU's NVLinks to the switches, and to a CPU; or NO_LINK */
    int number;                /* a socket's or NUMA node's, or a GPU's index; -1 if none */
    const char *bus_id, *name, *cpus;
    bool unplaced; /* a GPU of which no source says where it is */
} Node;

typedef enum { GRAPH_NONE, GRAPH_LIVE, GRAPH_EXPORT, GRAPH_MATRIX } GraphSource;

/* nvidia-smi's classes. */
typedef enum {
    PATH_UNKNOWN,
    PATH_SAME_CARD,
    PATH_NVLINK,
    PATH_XGMI,
    PATH_PIX,
    PATH_PXB,
    PATH_PHB,
    PATH_NODE,
    PATH_SYS,
} PathClass;

typedef struct {
    int device, node;
} Placement;

typedef struct {
    GraphSource source;
    bool virtual;     /* the tree is a hypervisor's, and may be made up */
    LIST(Node) nodes; /* the machine comes first, and a parent before its children */
    LIST(Link) links;
    LIST(Placement) placements; /* sorted by device; two uses of one card share a node */
    Indices gpus;               /* one device for each card, in the order of the tree */
    int *slots;                 /* see graph_slot_of */
    int *direct;                /* NULL, or by two slots: the link that joins them, or NO_LINK */
    int fabric;                 /* or NO_NODE */
} Graph;

/* One direction of a link: twice its position, plus 1 when it is used from `to` to `from`. */
typedef int Wire;
#define WIRE_LINK(wire) ((wire) / 2)

typedef struct {
    PathClass class;
    int nvlinks;      /* for PATH_NVLINK, or 0 if unknown */
    double bandwidth; /* expected of one large one-way copy; NAN for PATH_SAME_CARD */
    bool assumed;     /* it rests on a link whose rate no source gave */
    bool through_cpu, crosses_sockets;
    int narrowest; /* the link that sets the bandwidth, or NO_LINK */
    size_t wire_count;
    Wire wires[2 * GRAPH_MAX_DEPTH + 2];
} GraphPath;

/* Where the report's topology comes from, without building it. */
GraphSource graph_source(const Report *report);
/* Never NULL: with no topology in the report, paths are PATH_UNKNOWN unless NVLinks are known.
 * The report's devices and its section's sources must outlive it. */
Graph *graph_of(const Report *report);
void graph_free(Graph *graph);
void graph_free_indirect(Graph **graph);
#define AUTO_GRAPH __attribute__((cleanup(graph_free_indirect)))

/* NO_NODE if the device is not a GPU of this graph. */
int graph_node_of(const Graph *graph, int device);
/* The node's position in `gpus`, or -1. */
int graph_slot_of(const Graph *graph, int node);
/* The nearest NUMA node or socket above `node`, or else the machine. */
int graph_cpu_of(const Graph *graph, int node);

/* The way that data takes from one GPU to another. */
GraphPath graph_path(const Graph *graph, int from, int to);
/* The same between nodes, such as a GPU and a NIC. */
GraphPath graph_route(const Graph *graph, int from_node, int to_node);
/* The way from a GPU to the memory of its own CPU. */
GraphPath graph_host_path(const Graph *graph, int device);
/* Whether traffic between a and b, in either direction, may meet traffic between c and d. True
 * if they have a GPU in common, or if a path is unknown. */
bool graph_pairs_share_link(const Graph *graph, int a, int b, int c, int d);

/* "NV12", "PIX", "SYS", "X", "?". */
ShortText path_class_name(const GraphPath *path);
const char *node_kind_name(NodeKind kind);
const char *link_kind_name(LinkKind kind);
/* "the link between the sockets", "GPU 3's PCIe link". */
char *graph_describe_link(const Graph *graph, int position);

/* The cards that the plan is for, sorted: those of "chosen", or else all that can form a ring
 * together. */
Indices topology_chosen(const Graph *graph, const Report *report);
