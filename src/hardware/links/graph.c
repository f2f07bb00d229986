/* Making a graph from whichever source the report has. */
#include "hardware/links/build.h"
#include "model/sections/topology.h"

#include <stdlib.h>

static int add_link(Graph *graph, LinkKind kind, int from, int to, double rate)
{
    LIST_ADD(graph->links, (Link){.kind = kind, .from = from, .to = to, .rate = rate});
    return (int)graph->links.count - 1;
}

static Node bare_node(NodeKind kind)
{
    return (Node){.kind = kind,
                  .parent = NO_NODE,
                  .uplink = NO_LINK,
                  .fabric_link = NO_LINK,
                  .cpu_link = NO_LINK,
                  .number = -1};
}

static LinkKind uplink_kind(NodeKind kind, int parent)
{
    if (kind >= NODE_SWITCH)
        return LINK_PCIE;
    return parent == MACHINE_NODE && kind != NODE_HOST_BRIDGE ? LINK_SOCKET : LINK_INTERNAL;
}

int graph_add_node(Graph *graph, NodeKind kind, int parent, double rate)
{
    while (graph->nodes.items[parent].depth >= GRAPH_MAX_DEPTH ||
           graph->nodes.items[parent].kind > NODE_SWITCH)
        parent = graph->nodes.items[parent].parent;
    int position = (int)graph->nodes.count;
    LinkKind link = uplink_kind(kind, parent);
    Node node = bare_node(kind);
    node.parent = parent;
    node.depth = graph->nodes.items[parent].depth + 1;
    node.uplink = add_link(graph, link, position, parent, link == LINK_PCIE ? rate : NAN);
    LIST_ADD(graph->nodes, node);
    return position;
}

int graph_fabric(Graph *graph)
{
    if (graph->fabric == NO_NODE) {
        graph->fabric = (int)graph->nodes.count;
        LIST_ADD(graph->nodes, bare_node(NODE_FABRIC));
    }
    return graph->fabric;
}

static size_t placement_position(const Graph *graph, int device)
{
    size_t low = 0, high = graph->placements.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (graph->placements.items[middle].device < device)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int graph_node_of(const Graph *graph, int device)
{
    size_t at = placement_position(graph, device);
    return at < graph->placements.count && graph->placements.items[at].device == device
               ? graph->placements.items[at].node
               : NO_NODE;
}

void graph_place(Graph *graph, int device, int node)
{
    size_t at = placement_position(graph, device);
    LIST_ADD(graph->placements, (Placement){0});
    for (size_t i = graph->placements.count - 1; i > at; i--)
        graph->placements.items[i] = graph->placements.items[i - 1];
    graph->placements.items[at] = (Placement){device, node};
    if (graph->nodes.items[node].number < 0)
        graph->nodes.items[node].number = device;
}

int graph_cpu_of(const Graph *graph, int node)
{
    while (graph->nodes.items[node].kind > NODE_NUMA && graph->nodes.items[node].parent != NO_NODE)
        node = graph->nodes.items[node].parent;
    return node;
}

int graph_slot_of(const Graph *graph, int node)
{
    return graph->nodes.items[node].kind == NODE_GPU ? graph->slots[node] : -1;
}

/* Where the link between the two is kept, or NULL if paths have no use for it. */
static int *link_field(Graph *graph, int gpu_node, int other_node)
{
    NodeKind kind = graph->nodes.items[other_node].kind;
    if (kind == NODE_FABRIC)
        return &graph->nodes.items[gpu_node].fabric_link;
    if (kind <= NODE_NUMA)
        return &graph->nodes.items[gpu_node].cpu_link;
    int row = graph_slot_of(graph, gpu_node), column = graph_slot_of(graph, other_node);
    if (row < 0 || column < 0 || row == column)
        return NULL;
    size_t count = graph->gpus.count;
    if (!graph->direct) {
        graph->direct = alloc_zeroed(count * count, sizeof *graph->direct);
        for (size_t i = 0; i < count * count; i++)
            graph->direct[i] = NO_LINK;
    }
    return &graph->direct[(size_t)row * count + (size_t)column];
}

void graph_join(Graph *graph, LinkKind kind, int gpu_node, int other_node, int count, double rate)
{
    if (graph->nodes.items[other_node].kind == NODE_NVSWITCH)
        other_node = graph_fabric(graph);
    int *field = link_field(graph, gpu_node, other_node);
    if (!field)
        return;
    if (*field == NO_LINK)
        *field = add_link(graph, kind, gpu_node, other_node, 0);
    if (graph->nodes.items[other_node].kind == NODE_GPU)
        *link_field(graph, other_node, gpu_node) = *field;
    graph->links.items[*field].count += count;
    graph->links.items[*field].rate += rate;
}

/* A second use of a card, or a second slice of it, goes where the card already is. */
static int node_of_same_card(const Graph *graph, const Report *report, const Device *device)
{
    int node = graph_node_of(graph, fact_int(device->facts, FACT_SAME_AS, NO_DEVICE));
    if (node == NO_NODE && device->parent)
        FOR_EACH(other, report->devices)
            if (node == NO_NODE && text_equal(other->parent, device->parent))
                node = graph_node_of(graph, other->index);
    return node;
}

static void place_the_rest(Graph *graph, const Report *report, bool second_uses)
{
    FOR_EACH(device, report->devices) {
        if (fact_is_true(device->facts, FACT_IS_CPU) ||
            fact_known(device->facts, FACT_SAME_AS) != second_uses ||
            graph_node_of(graph, device->index) != NO_NODE)
            continue;
        int node = node_of_same_card(graph, report, device);
        if (node == NO_NODE) {
            node = graph_add_node(graph, NODE_GPU, MACHINE_NODE, NAN);
            graph->nodes.items[node].unplaced = true;
            graph->nodes.items[node].bus_id = device->bus_id;
        }
        graph_place(graph, device->index, node);
    }
}

static bool is_used_gpu(const Node *node)
{
    return node->kind == NODE_GPU && node->number >= 0;
}

/* Gives the GPUs below each node consecutive slots. */
static void order_gpus(Graph *graph)
{
    const Node *nodes = graph->nodes.items;
    size_t count = graph->nodes.count;
    AUTO_FREE int *below = alloc_zeroed(count, sizeof *below);
    AUTO_FREE int *next_slot = alloc_zeroed(count, sizeof *next_slot);
    for (size_t node = count - 1; node > 0; node--) {
        below[node] += is_used_gpu(&nodes[node]);
        below[nodes[node].parent] += below[node];
    }
    for (int slot = 0; slot < below[MACHINE_NODE]; slot++)
        LIST_ADD(graph->gpus, NO_DEVICE);
    graph->slots = alloc_zeroed(count, sizeof *graph->slots);
    for (size_t node = 1; node < count; node++) {
        next_slot[node] = next_slot[nodes[node].parent];
        next_slot[nodes[node].parent] += below[node];
        graph->slots[node] = is_used_gpu(&nodes[node]) ? next_slot[node] : -1;
        if (is_used_gpu(&nodes[node]))
            graph->gpus.items[next_slot[node]] = nodes[node].number;
    }
}

static GraphSource source_of(const RecordedTopology *recorded)
{
    if (recorded->graph.nodes.count > 0)
        return text_equal(recorded->graph.source, "hwloc-xml") ? GRAPH_EXPORT : GRAPH_LIVE;
    return recorded->matrix.devices.count > 0 ? GRAPH_MATRIX : GRAPH_NONE;
}

GraphSource graph_source(const Report *report)
{
    AUTO_TOPOLOGY RecordedTopology recorded = topology_of(report);
    return source_of(&recorded);
}

Graph *graph_of(const Report *report)
{
    AUTO_TOPOLOGY RecordedTopology recorded = topology_of(report);
    AUTO_MATRIX PathMatrix matrix = matrix_read(report);
    Graph *graph = alloc_zeroed(1, sizeof *graph);
    graph->source = source_of(&recorded);
    graph->fabric = NO_NODE;
    LIST_ADD(graph->nodes, bare_node(NODE_MACHINE));

    if (graph->source == GRAPH_MATRIX)
        matrix_add_tree(graph, &matrix);
    else
        recorded_add_tree(graph, report, &recorded.graph);
    place_the_rest(graph, report, false);
    place_the_rest(graph, report, true);
    order_gpus(graph);

    if (graph->source == GRAPH_MATRIX) {
        matrix_add_links(graph, &matrix);
    } else {
        recorded_add_links(graph, report, &recorded.graph);
        facts_add_links(graph, report);
    }
    rates_settle(graph, report, &recorded.graph.cpu);
    return graph;
}

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    free(graph->nodes.items);
    free(graph->links.items);
    free(graph->placements.items);
    indices_clear(&graph->gpus);
    free(graph->slots);
    free(graph->direct);
    free(graph);
}

void graph_free_indirect(Graph **graph)
{
    graph_free(*graph);
}
