/* Which GPUs a ring is planned for. */
#include "hardware/cards.h"
#include "hardware/links/graph.h"
#include "model/sections/topology.h"

/* GPUs of different makers form no ring, and one within the CPU is there for the display. */
static int preference(const Device *device)
{
    if (fact_is_true(device->facts, FACT_INTEGRATED))
        return 0;
    if (!fact_known(device->facts, FACT_VENDOR) || card_is_nvidia(device))
        return 3;
    return text_equal(fact_text(device->facts, FACT_VENDOR), "amd") ? 2 : 1;
}

static Indices usual_choice(const Graph *graph, const Report *report)
{
    Indices gpus = {0};
    int highest = 0;
    FOR_EACH(gpu, graph->gpus) {
        int own = preference(report_device(report, gpu));
        if (own > highest)
            gpus.count = 0;
        highest = own > highest ? own : highest;
        if (own == highest)
            LIST_ADD(gpus, gpu);
    }
    return gpus;
}

Indices topology_chosen(const Graph *graph, const Report *report)
{
    AUTO_TOPOLOGY RecordedTopology recorded = topology_of(report);
    Indices gpus = {0};
    for (size_t i = 0; i < recorded.chosen.count && i < REPORT_MAX_DEVICES; i++) {
        int node = graph_node_of(graph, recorded.chosen.items[i]);
        if (node != NO_NODE)
            indices_add_once(&gpus, graph->nodes.items[node].number);
    }
    if (gpus.count == 0)
        gpus = usual_choice(graph, report);
    indices_sort(&gpus);
    return gpus;
}
