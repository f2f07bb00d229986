/* What a given ring can do. */
#include "hardware/links/ring.h"

/* Rates that differ by rounding alone are equal. */
#define SAME_RATE 1e-9

GpuRing ring_predict(const Graph *graph, const Indices *order)
{
    GpuRing ring = {.order = indices_copy(order), .bandwidth = NAN, .limiting_link = NO_LINK};
    size_t count = order->count;
    AUTO_FREE GraphPath *hops = alloc_zeroed(count + 1, sizeof *hops);
    AUTO_FREE int *loads = alloc_zeroed(2 * graph->links.count + 1, sizeof *loads);
    for (size_t hop = 0; hop < count; hop++) {
        hops[hop] = graph_path(graph, order->items[hop], order->items[(hop + 1) % count]);
        ring.assumed |= hops[hop].assumed;
        ring.cpu_hops += hops[hop].through_cpu;
        ring.socket_crossings += hops[hop].crosses_sockets;
        for (size_t i = 0; i < hops[hop].wire_count; i++)
            loads[hops[hop].wires[i]]++;
    }
    for (size_t hop = 0; hop < count; hop++)
        for (size_t i = 0; i < hops[hop].wire_count; i++) {
            Wire wire = hops[hop].wires[i];
            double share = graph->links.items[WIRE_LINK(wire)].usable / loads[wire];
            if (ring.limiting_link != NO_LINK && share >= ring.bandwidth)
                continue;
            ring.bandwidth = share;
            ring.limiting_hop = hop;
            ring.limiting_link = WIRE_LINK(wire);
            ring.limiting_share = loads[wire];
        }
    return ring;
}

double ring_mesh_bandwidth(const Graph *graph, const GpuRing *ring)
{
    if (!graph->direct || ring->cpu_hops > 0)
        return NAN;
    double least = INFINITY;
    FOR_EACH(from, ring->order) {
        double total = 0;
        FOR_EACH(to, ring->order) {
            GraphPath path = graph_path(graph, from, to);
            total += path.class == PATH_NVLINK && path.wire_count == 1 ? path.bandwidth : 0;
        }
        least = fmin(least, total);
    }
    return least > ring->bandwidth * (1 + SAME_RATE) ? least : NAN;
}

bool ring_is_better(const GpuRing *ring, const GpuRing *other)
{
    if (ring->bandwidth > other->bandwidth * (1 + SAME_RATE))
        return true;
    if (other->bandwidth > ring->bandwidth * (1 + SAME_RATE))
        return false;
    if (ring->socket_crossings != other->socket_crossings)
        return ring->socket_crossings < other->socket_crossings;
    return ring->cpu_hops < other->cpu_hops;
}

void ring_clear(GpuRing *ring)
{
    indices_clear(&ring->order);
}
