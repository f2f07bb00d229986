/* Routes through the graph. */
#include "hardware/links/graph.h"

static void follow(const Graph *graph, GraphPath *path, int position, bool backwards)
{
    const Link *link = &graph->links.items[position];
    if (link->kind == LINK_INTERNAL)
        return;
    path->wires[path->wire_count++] = 2 * position + backwards;
    path->assumed |= link->assumed;
    if (path->narrowest == NO_LINK || link->usable < path->bandwidth) {
        path->narrowest = position;
        path->bandwidth = link->usable;
    }
}

static GraphPath empty_path(PathClass class)
{
    return (GraphPath){.class = class, .bandwidth = NAN, .narrowest = NO_LINK};
}

static int direct_link(const Graph *graph, int from, int to)
{
    int row = graph_slot_of(graph, from), column = graph_slot_of(graph, to);
    if (!graph->direct || row < 0 || column < 0)
        return NO_LINK;
    return graph->direct[(size_t)row * graph->gpus.count + (size_t)column];
}

/* Returns the node at which the route turns down again, and counts the switches on it. */
static int follow_tree(const Graph *graph, GraphPath *path, int from, int to, int *switches)
{
    const Node *nodes = graph->nodes.items;
    int descent[GRAPH_MAX_DEPTH];
    size_t steps = 0;
    while (from != to) {
        bool climbs = nodes[from].depth >= nodes[to].depth;
        int *node = climbs ? &from : &to;
        *switches += nodes[*node].kind == NODE_SWITCH;
        if (climbs)
            follow(graph, path, nodes[from].uplink, false);
        else
            descent[steps++] = nodes[to].uplink;
        *node = nodes[*node].parent;
    }
    *switches += nodes[from].kind == NODE_SWITCH;
    while (steps > 0)
        follow(graph, path, descent[--steps], true);
    return from;
}

static PathClass class_in_cpu(const Graph *graph, int turn, int from, int to)
{
    if (graph->nodes.items[turn].kind == NODE_HOST_BRIDGE)
        return PATH_PHB;
    int one = graph_cpu_of(graph, from), other = graph_cpu_of(graph, to);
    bool nested = one == turn || other == turn;
    return nested ? PATH_NODE : PATH_SYS;
}

static GraphPath route_through_tree(const Graph *graph, int from, int to)
{
    const Node *source = &graph->nodes.items[from], *target = &graph->nodes.items[to];
    GraphPath path = empty_path(PATH_UNKNOWN);
    /* GPUs with their own link to the CPU use it instead of PCIe to reach each other. */
    bool by_cpu_links = source->cpu_link != NO_LINK && target->cpu_link != NO_LINK;
    if (by_cpu_links)
        follow(graph, &path, source->cpu_link, false);
    int switches = 0;
    int turn =
        follow_tree(graph, &path, by_cpu_links ? graph->links.items[source->cpu_link].to : from,
                    by_cpu_links ? graph->links.items[target->cpu_link].to : to, &switches);
    if (by_cpu_links)
        follow(graph, &path, target->cpu_link, true);

    path.through_cpu = graph->nodes.items[turn].kind != NODE_SWITCH;
    if (source->unplaced || target->unplaced) {
        path.assumed = true;
        return path;
    }
    path.class = path.through_cpu ? class_in_cpu(graph, turn, from, to)
                 : switches > 1   ? PATH_PXB
                                  : PATH_PIX;
    path.crosses_sockets = turn == MACHINE_NODE && path.class == PATH_SYS;
    return path;
}

GraphPath graph_route(const Graph *graph, int from, int to)
{
    if (from == NO_NODE || to == NO_NODE)
        return empty_path(PATH_UNKNOWN);
    if (from == to)
        return empty_path(PATH_SAME_CARD);
    int direct = direct_link(graph, from, to);
    int out = graph->nodes.items[from].fabric_link, in = graph->nodes.items[to].fabric_link;
    if (direct == NO_LINK && (out == NO_LINK || in == NO_LINK))
        return route_through_tree(graph, from, to);

    GraphPath path = empty_path(PATH_NVLINK);
    if (direct != NO_LINK) {
        follow(graph, &path, direct, graph->links.items[direct].from != from);
    } else {
        follow(graph, &path, out, false);
        follow(graph, &path, in, true);
    }
    const Link *narrowest = &graph->links.items[path.narrowest];
    path.class = narrowest->kind == LINK_XGMI ? PATH_XGMI : PATH_NVLINK;
    path.nvlinks = narrowest->count;
    return path;
}

GraphPath graph_path(const Graph *graph, int from, int to)
{
    return graph_route(graph, graph_node_of(graph, from), graph_node_of(graph, to));
}

GraphPath graph_host_path(const Graph *graph, int device)
{
    GraphPath path = empty_path(PATH_UNKNOWN);
    int node = graph_node_of(graph, device), switches = 0;
    if (node == NO_NODE)
        return path;
    const Node *gpu = &graph->nodes.items[node];
    if (gpu->cpu_link != NO_LINK)
        follow(graph, &path, gpu->cpu_link, false);
    else
        follow_tree(graph, &path, node, graph_cpu_of(graph, node), &switches);
    path.class = gpu->unplaced ? PATH_UNKNOWN : PATH_PHB;
    path.through_cpu = true;
    return path;
}

bool graph_pairs_share_link(const Graph *graph, int a, int b, int c, int d)
{
    const int ends[] = {graph_node_of(graph, a), graph_node_of(graph, b), graph_node_of(graph, c),
                        graph_node_of(graph, d)};
    if (ends[0] == ends[2] || ends[0] == ends[3] || ends[1] == ends[2] || ends[1] == ends[3])
        return true;
    GraphPath one = graph_route(graph, ends[0], ends[1]),
              other = graph_route(graph, ends[2], ends[3]);
    if (one.class == PATH_UNKNOWN || other.class == PATH_UNKNOWN)
        return true;
    for (size_t i = 0; i < one.wire_count; i++)
        for (size_t j = 0; j < other.wire_count; j++)
            if (WIRE_LINK(one.wires[i]) == WIRE_LINK(other.wires[j]))
                return true;
    return false;
}
