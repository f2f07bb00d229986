/* The best ring, by branch and bound. The tree's own order is the first to beat: it uses each PCIe
 * link once in each direction, so only links outside the tree, or a choice of GPUs, can better it.
 */
#include "hardware/links/ring.h"

#include <stdint.h>
#include <stdlib.h>

/* Hops tried before a search over more than RING_EXACT_GPUS gives up: some milliseconds, since
 * every report of a fleet is planned. Larger machines get enough to complete a few rings. */
#define BASE_STEPS 200000
#define STEPS_PER_PAIR 2

typedef struct {
    float bandwidth;
    unsigned short to, distance;
    bool crosses_sockets, through_cpu;
} RingHop;

/* Candidates are named by their position in `devices`. */
typedef struct {
    const Graph *graph;
    Indices devices; /* in the tree's order */
    size_t wanted;
    int *nodes;
    RingHop *hops; /* for each candidate, those to all the others, best first */
    bool *taken;
    int *loads; /* by wire */
    size_t *chain;
    size_t steps_left;
    GpuRing best;
} RingSearch;

static int compare_in_tree(const void *a, const void *b, void *context)
{
    const Graph *graph = context;
    int left = *(const int *)a, right = *(const int *)b;
    int by_slot = graph_slot_of(graph, graph_node_of(graph, left)) -
                  graph_slot_of(graph, graph_node_of(graph, right));
    return by_slot ? by_slot : (left > right) - (left < right);
}

static int compare_hops(const void *a, const void *b)
{
    const RingHop *left = a, *right = b;
    if (left->bandwidth != right->bandwidth)
        return left->bandwidth > right->bandwidth ? -1 : 1;
    if (left->crosses_sockets != right->crosses_sockets)
        return left->crosses_sockets - right->crosses_sockets;
    if (left->through_cpu != right->through_cpu)
        return left->through_cpu - right->through_cpu;
    return left->distance - right->distance;
}

static int compare_descending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left < right) - (left > right);
}

static double width_of(const GraphPath *path)
{
    return path->class == PATH_SAME_CARD ? INFINITY : path->bandwidth;
}

static RingHop *hops_from(const RingSearch *search, size_t from)
{
    return &search->hops[from * (search->devices.count - 1)];
}

static void rank_hops(RingSearch *search)
{
    size_t count = search->devices.count;
    search->hops = alloc_zeroed(count * (count - 1), sizeof *search->hops);
    for (size_t from = 0; from < count; from++) {
        RingHop *hops = hops_from(search, from);
        for (size_t distance = 1; distance < count; distance++) {
            size_t to = (from + distance) % count;
            GraphPath path = graph_route(search->graph, search->nodes[from], search->nodes[to]);
            hops[distance - 1] =
                (RingHop){(float)width_of(&path), (unsigned short)to, (unsigned short)distance,
                          path.crosses_sockets, path.through_cpu};
        }
        qsort(hops, count - 1, sizeof *hops, compare_hops);
    }
}

/* Each GPU of a ring has two neighbours, so no ring is faster than its second best hop. */
static double widest_possible(const RingSearch *search)
{
    size_t count = search->devices.count;
    AUTO_FREE double *widths = alloc_zeroed(count, sizeof *widths);
    for (size_t from = 0; from < count; from++) {
        size_t to = hops_from(search, from)[search->wanted > 2 ? 1 : 0].to;
        GraphPath path = graph_route(search->graph, search->nodes[from], search->nodes[to]);
        widths[from] = width_of(&path);
    }
    qsort(widths, count, sizeof *widths, compare_descending);
    return widths[search->wanted - 1];
}

static void offer(RingSearch *search, const Indices *order)
{
    GpuRing ring = ring_predict(search->graph, order);
    if (search->best.order.count == 0 || ring_is_better(&ring, &search->best)) {
        ring_clear(&search->best);
        search->best = ring;
    } else {
        ring_clear(&ring);
    }
}

static void offer_chain(RingSearch *search)
{
    AUTO_INDICES Indices order = {0};
    for (size_t i = 0; i < search->wanted; i++)
        LIST_ADD(order, search->devices.items[search->chain[i]]);
    offer(search, &order);
}

/* Adds the hop's load; `score` only ever gets worse as a chain grows. */
static void load(RingSearch *search, const GraphPath *path, GpuRing *score)
{
    score->cpu_hops += path->through_cpu;
    score->socket_crossings += path->crosses_sockets;
    for (size_t i = 0; i < path->wire_count; i++) {
        Wire wire = path->wires[i];
        double share = search->graph->links.items[WIRE_LINK(wire)].usable / ++search->loads[wire];
        score->bandwidth = share < score->bandwidth ? share : score->bandwidth;
    }
}

static void unload(RingSearch *search, const GraphPath *path)
{
    for (size_t i = 0; i < path->wire_count; i++)
        search->loads[path->wires[i]]--;
}

static void close_ring(RingSearch *search, GpuRing score)
{
    GraphPath path = graph_route(search->graph, search->nodes[search->chain[search->wanted - 1]],
                                 search->nodes[search->chain[0]]);
    load(search, &path, &score);
    unload(search, &path);
    if (ring_is_better(&score, &search->best))
        offer_chain(search);
}

/* A chain starts with its lowest member, so that no ring is met in several rotations. */
static void extend(RingSearch *search, size_t length, const GpuRing *score)
{
    if (length == search->wanted) {
        close_ring(search, *score);
        return;
    }
    size_t from = search->chain[length - 1];
    const RingHop *hops = hops_from(search, from);
    for (size_t i = 0; i + 1 < search->devices.count && search->steps_left > 0; i++) {
        size_t to = hops[i].to;
        search->steps_left--;
        if (search->taken[to] || to < search->chain[0])
            continue;
        if (!ring_is_better(score, &search->best))
            return;
        GraphPath path = graph_route(search->graph, search->nodes[from], search->nodes[to]);
        GpuRing longer = *score;
        load(search, &path, &longer);
        if (ring_is_better(&longer, &search->best)) {
            search->taken[to] = true;
            search->chain[length] = to;
            extend(search, length + 1, &longer);
            search->taken[to] = false;
        }
        unload(search, &path);
    }
}

/* Returns whether every ring was tried or excluded. */
static bool branch_and_bound(RingSearch *search)
{
    size_t count = search->devices.count, starts = count - search->wanted + 1;
    search->taken = alloc_zeroed(count, sizeof *search->taken);
    search->loads = alloc_zeroed(2 * search->graph->links.count + 1, sizeof *search->loads);
    rank_hops(search);
    GpuRing ideal = {.bandwidth = widest_possible(search)};
    size_t steps = BASE_STEPS + STEPS_PER_PAIR * count * count;
    bool complete = true;
    for (size_t first = 0; first < starts && ring_is_better(&ideal, &search->best); first++) {
        search->steps_left = count <= RING_EXACT_GPUS ? SIZE_MAX : steps / starts;
        search->chain[0] = first;
        search->taken[first] = true;
        extend(search, 1, &ideal);
        search->taken[first] = false;
        complete &= search->steps_left > 0;
    }
    free(search->taken);
    free(search->loads);
    free(search->hops);
    return complete || !ring_is_better(&ideal, &search->best);
}

/* True of a plain tree, and of a fabric that serves every GPU, where all orders are alike. */
static bool tree_order_is_best(const RingSearch *search)
{
    size_t on_fabric = 0;
    for (size_t i = 0; i < search->devices.count; i++) {
        const Node *node = &search->graph->nodes.items[search->nodes[i]];
        if (node->cpu_link != NO_LINK && node->fabric_link == NO_LINK)
            return false;
        on_fabric += node->fabric_link != NO_LINK;
    }
    return !search->graph->direct && (on_fabric == 0 || on_fabric == search->devices.count);
}

/* A lone GPU has no ring, so the one with the widest way to the host is best. */
static GpuRing best_single(const Graph *graph, const Indices *devices)
{
    int best = devices->items[0];
    FOR_EACH(device, *devices) {
        double width = graph_host_path(graph, device).bandwidth;
        double widest = graph_host_path(graph, best).bandwidth;
        if (width > widest || (width == widest && device < best))
            best = device;
    }
    GpuRing ring = ring_predict(graph, &(Indices){&best, 1});
    ring.exact = true;
    return ring;
}

static GpuRing starting_at_lowest(const Graph *graph, const Indices *order)
{
    size_t lowest = 0;
    for (size_t i = 1; i < order->count; i++)
        lowest = order->items[i] < order->items[lowest] ? i : lowest;
    AUTO_INDICES Indices turned = {0};
    for (size_t i = 0; i < order->count; i++)
        LIST_ADD(turned, order->items[(lowest + i) % order->count]);
    return ring_predict(graph, &turned);
}

GpuRing ring_pick(const Graph *graph, const Indices *devices, size_t wanted)
{
    AUTO_INDICES Indices candidates = {0};
    FOR_EACH(device, *devices)
        if (graph_node_of(graph, device) != NO_NODE)
            LIST_ADD(candidates, device);
    size_t count = candidates.count;
    wanted = wanted < count ? wanted : count;
    if (wanted == 0)
        return ring_predict(graph, &(Indices){0});
    if (wanted == 1)
        return best_single(graph, &candidates);

    qsort_r(candidates.items, count, sizeof(int), compare_in_tree, (void *)graph);
    AUTO_FREE int *nodes = alloc_zeroed(count, sizeof *nodes);
    AUTO_FREE size_t *chain = alloc_zeroed(wanted, sizeof *chain);
    for (size_t i = 0; i < count; i++)
        nodes[i] = graph_node_of(graph, candidates.items[i]);
    RingSearch search = {graph, candidates, wanted, nodes, .chain = chain};
    for (size_t first = 0; first + wanted <= count; first++)
        offer(&search, &(Indices){candidates.items + first, wanted});
    bool exact = (wanted == count && tree_order_is_best(&search)) || branch_and_bound(&search);

    GpuRing ring = starting_at_lowest(graph, &search.best.order);
    ring.exact = exact;
    ring_clear(&search.best);
    return ring;
}

GpuRing ring_best(const Graph *graph, const Indices *devices)
{
    return ring_pick(graph, devices, devices->count);
}
