/* The graph's parts in words. */
#include "hardware/links/graph.h"

#include <stdio.h>

ShortText path_class_name(const GraphPath *path)
{
    static const char *const names[] = {"?", "X", "NV", "XGMI", "PIX", "PXB", "PHB", "NODE", "SYS"};
    ShortText name;
    if (path->class == PATH_NVLINK && path->nvlinks > 0)
        snprintf(name.text, sizeof name.text, "NV%d", path->nvlinks);
    else
        snprintf(name.text, sizeof name.text, "%s", names[path->class]);
    return name;
}

const char *node_kind_name(NodeKind kind)
{
    static const char *const names[] = {"machine", "socket", "numa",     "host-bridge", "switch",
                                        "gpu",     "nic",    "nvswitch", "fabric"};
    return names[kind];
}

const char *link_kind_name(LinkKind kind)
{
    static const char *const names[] = {"internal", "socket", "pcie", "nvlink", "xgmi", "c2c"};
    return names[kind];
}

/* The GPUs in the tree below a node, sorted. */
static Indices graph_gpus_below(const Graph *graph, int above)
{
    Indices gpus = {0};
    FOR_EACH(gpu, graph->gpus) {
        int node = graph_node_of(graph, gpu);
        while (node != NO_NODE && node != above)
            node = graph->nodes.items[node].parent;
        if (node == above)
            LIST_ADD(gpus, gpu);
    }
    indices_sort(&gpus);
    return gpus;
}

char *graph_describe_link(const Graph *graph, int position)
{
    const Link *link = &graph->links.items[position];
    const Node *from = &graph->nodes.items[link->from], *to = &graph->nodes.items[link->to];
    if (link->kind == LINK_INTERNAL)
        return text_copy("the CPU");
    if (link->kind == LINK_SOCKET)
        return text_format("the link between the %s",
                           from->kind == NODE_SOCKET ? "sockets" : "NUMA nodes");
    if (link->kind == LINK_PCIE && from->kind == NODE_GPU)
        return text_format("GPU %d's PCIe link", from->number);
    if (link->kind == LINK_PCIE) {
        AUTO_INDICES Indices below = graph_gpus_below(graph, link->from);
        AUTO_FREE char *gpus = indices_describe(&below);
        return text_format("the uplink of the PCIe switch above %s", gpus);
    }
    const char *wires = link->kind == LINK_XGMI ? "XGMI link" : "NVLink";
    if (to->kind == NODE_GPU)
        return text_format("the %s between GPUs %d and %d", wires, from->number, to->number);
    return text_format("GPU %d's %s to the %s", from->number, wires,
                       to->kind == NODE_FABRIC ? "NVSwitches" : "CPU");
}
