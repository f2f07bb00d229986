/* The graph as hwloc gave it, and the NVLinks that the devices' facts list. */
#include "hardware/links/build.h"

/* Several times what a machine with REPORT_MAX_DEVICES GPUs would need. */
#define MAX_RECORDED_NODES 16384
/* GB/s. No link comes near it, and sums of such rates stay finite. */
#define MAX_RATE 1e6

double rate_if_possible(double rate)
{
    return rate > 1 / MAX_RATE && rate < MAX_RATE ? rate : NAN;
}

static size_t recorded_count(const RecordedGraph *recorded)
{
    size_t count = recorded->nodes.count;
    return count < MAX_RECORDED_NODES ? count : MAX_RECORDED_NODES;
}

/* Every entry becomes a node, right after the machine, so positions differ by one. */
static int node_at(int position, size_t count)
{
    return position >= 0 && (size_t)position < count ? position + 1 : MACHINE_NODE;
}

/* A kind from a later version is passed through like a part of the CPU. */
static NodeKind kind_named(const char *name)
{
    for (NodeKind kind = NODE_SOCKET; kind <= NODE_NVSWITCH; kind++)
        if (text_equal(node_kind_name(kind), name))
            return kind;
    return NODE_HOST_BRIDGE;
}

/* {bus id: node} of the GPUs and NVSwitches. */
static json_t *nodes_by_bus_id(const Graph *graph)
{
    json_t *nodes = json_object();
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.items[i];
        if (node->bus_id && (node->kind == NODE_GPU || node->kind == NODE_NVSWITCH))
            json_object_set_new(nodes, node->bus_id, json_integer((json_int_t)i));
    }
    return nodes;
}

void recorded_add_tree(Graph *graph, const Report *report, const RecordedGraph *recorded)
{
    for (size_t i = 0, count = recorded_count(recorded); i < count; i++) {
        RecordedNode entry = recorded->nodes.items[i];
        NodeKind kind = kind_named(entry.kind);
        int added =
            graph_add_node(graph, kind, node_at(entry.parent, i), rate_if_possible(entry.rate));
        Node *node = &graph->nodes.items[added];
        node->number = kind <= NODE_NUMA ? entry.number : -1;
        node->bus_id = entry.bus_id;
        node->name = entry.name;
        node->cpus = entry.cpus;
    }
    json_auto_t *nodes = nodes_by_bus_id(graph);
    FOR_EACH(device, report->devices) {
        int node = device->bus_id ? member_int(nodes, device->bus_id, NO_NODE) : NO_NODE;
        if (node != NO_NODE && graph->nodes.items[node].kind == NODE_GPU &&
            !fact_known(device->facts, FACT_SAME_AS))
            graph_place(graph, device->index, node);
    }
}

static bool lists_own_nvlinks(const Graph *graph, const Report *report, int node)
{
    if (graph_slot_of(graph, node) < 0)
        return false;
    const Device *device = report_device(report, graph->nodes.items[node].number);
    return json_array_size(fact_get(device->facts, FACT_NVLINKS)) > 0;
}

void recorded_add_links(Graph *graph, const Report *report, const RecordedGraph *recorded)
{
    size_t count = recorded_count(recorded);
    AUTO_FREE bool *described = alloc_zeroed(count + 1, sizeof *described);
    for (size_t node = 1; node <= count; node++)
        described[node] = lists_own_nvlinks(graph, report, (int)node);

    FOR_EACH(entry, recorded->links) {
        int from = node_at(entry.from, count), to = node_at(entry.to, count);
        if (from == MACHINE_NODE || to == MACHINE_NODE || described[from] || described[to])
            continue;
        LinkKind kind = text_equal(entry.kind, "xgmi") ? LINK_XGMI : LINK_NVLINK;
        if (graph_slot_of(graph, from) >= 0)
            graph_join(graph, kind, from, to, 0, rate_if_possible(entry.rate));
        else if (graph_slot_of(graph, to) >= 0)
            graph_join(graph, kind, to, from, 0, rate_if_possible(entry.rate));
    }
}

static int remote_node(Graph *graph, const json_t *nodes, int node, const json_t *link)
{
    const char *remote = member_text(link, "remote"), *bus_id = member_text(link, "remote_bus_id");
    if (text_equal(remote, "switch"))
        return graph_fabric(graph);
    if (text_equal(remote, "cpu"))
        return graph_cpu_of(graph, node);
    return bus_id ? member_int(nodes, bus_id, NO_NODE) : NO_NODE;
}

/* Both ends list a link between two GPUs; it is counted at the end that is read first. */
static bool listed_by_other_end(const Graph *graph, int node, int remote)
{
    int slot = graph_slot_of(graph, remote);
    if (slot < 0 || !graph->direct)
        return false;
    int link = graph->direct[(size_t)graph_slot_of(graph, node) * graph->gpus.count + (size_t)slot];
    return link != NO_LINK && graph->links.items[link].from == remote;
}

void facts_add_links(Graph *graph, const Report *report)
{
    json_auto_t *nodes = nodes_by_bus_id(graph);
    FOR_EACH(device, report->devices) {
        int node = graph_node_of(graph, device->index);
        if (node == NO_NODE || graph->nodes.items[node].number != device->index)
            continue;
        size_t position;
        const json_t *link;
        json_array_foreach(fact_get(device->facts, FACT_NVLINKS), position, link) {
            int remote =
                member_is_true(link, "active") ? remote_node(graph, nodes, node, link) : NO_NODE;
            if (remote != NO_NODE && !listed_by_other_end(graph, node, remote))
                graph_join(graph, LINK_NVLINK, node, remote, 1,
                           rate_if_possible(member_number(link, "rate")));
        }
        double to_cpu = rate_if_possible(fact_number(device->facts, FACT_C2C_RATE));
        if (known(to_cpu))
            graph_join(graph, LINK_C2C, node, graph_cpu_of(graph, node), 0, to_cpu);
    }
}
