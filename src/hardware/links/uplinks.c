#include "hardware/links/uplinks.h"

#include <stdlib.h>

/* A rate computed from a generation and a width differs from hwloc's in the last digits. */
#define ROUNDING 1.01

static void gather(const Graph *graph, Uplink *by_node)
{
    FOR_EACH(gpu, graph->gpus) {
        const Node *node = &graph->nodes.items[graph_node_of(graph, gpu)];
        double rate = graph->links.items[node->uplink].rate;
        if (node->cpu_link != NO_LINK)
            continue;
        for (int above = node->parent; graph->nodes.items[above].kind == NODE_SWITCH;
             above = graph->nodes.items[above].parent) {
            LIST_ADD(by_node[above].gpus, gpu);
            by_node[above].link = graph->nodes.items[above].uplink;
            by_node[above].widest = fmax(by_node[above].widest, rate);
            by_node[above].total += rate;
        }
    }
}

Uplinks graph_shared_uplinks(const Graph *graph)
{
    AUTO_FREE Uplink *by_node = alloc_zeroed(graph->nodes.count, sizeof *by_node);
    gather(graph, by_node);
    Uplinks shared = {0};
    for (size_t node = graph->nodes.count - 1; node > 0; node--) {
        Uplink *uplink = &by_node[node];
        if (uplink->gpus.count == 0)
            continue;
        Uplink *above = &by_node[graph->nodes.items[node].parent];
        double rate = graph->links.items[uplink->link].rate;
        bool same_gpus = above->gpus.count == uplink->gpus.count;
        if (same_gpus && rate < graph->links.items[above->link].rate)
            above->link = uplink->link;
        if (same_gpus || uplink->gpus.count < 2 || uplink->total <= rate * ROUNDING)
            indices_clear(&uplink->gpus);
    }
    for (size_t node = 1; node < graph->nodes.count; node++)
        if (by_node[node].gpus.count > 0) {
            indices_sort(&by_node[node].gpus);
            LIST_ADD(shared, by_node[node]);
        }
    return shared;
}

void uplinks_clear(Uplinks *uplinks)
{
    FOR_EACH(uplink, *uplinks)
        indices_clear(&uplink.gpus);
    free(uplinks->items);
    *uplinks = (Uplinks){0};
}
