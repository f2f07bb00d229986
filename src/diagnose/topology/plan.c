/* From the recorded topology to paths, uplinks, CPUs and the ring. */
#include "diagnose/topology/plan.h"

#include "hardware/cards.h"
#include "hardware/links/uplinks.h"
#include "model/json.h"
#include "model/sections/topology.h"

/* Beyond this the matrix of paths would dwarf the rest of the report. */
#define MAX_GPUS_WITH_PATHS 128

static json_t *plan_paths(const Graph *graph, const Indices *gpus)
{
    json_t *classes = json_array(), *bandwidths = json_array();
    FOR_EACH(from, *gpus) {
        json_t *class_row = json_array(), *bandwidth_row = json_array();
        FOR_EACH(to, *gpus) {
            GraphPath path = graph_path(graph, from, to);
            json_array_append_new(class_row, json_string(path_class_name(&path).text));
            json_array_append_new(
                bandwidth_row, value_of_number(path.class == PATH_UNKNOWN ? NAN : path.bandwidth));
        }
        json_array_append_new(classes, class_row);
        json_array_append_new(bandwidths, bandwidth_row);
    }
    return json_pack("{so so so}", "devices", indices_to_json(gpus), "classes", classes,
                     "bandwidth", bandwidths);
}

static json_t *plan_uplinks(const Graph *graph)
{
    json_t *list = json_array();
    AUTO_UPLINKS Uplinks uplinks = graph_shared_uplinks(graph);
    FOR_EACH(uplink, uplinks) {
        const Link *link = &graph->links.items[uplink.link];
        json_t *entry = json_pack("{so}", "devices", indices_to_json(&uplink.gpus));
        member_set_text(entry, "bus_id", graph->nodes.items[link->from].bus_id);
        member_set_number(entry, "rate", link->assumed ? NAN : link->rate);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *plan_affinity(const Graph *graph, const Report *report, const Indices *gpus)
{
    json_t *list = json_array();
    FOR_EACH(gpu, *gpus) {
        const Facts *facts = report_device(report, gpu)->facts;
        const Node *cpu = &graph->nodes.items[graph_cpu_of(graph, graph_node_of(graph, gpu))];
        const char *stated = fact_text(facts, FACT_LOCAL_CPUS);
        int numa = fact_int(facts, FACT_NUMA_NODE, -1);
        numa = numa < 0 && cpu->kind == NODE_NUMA ? cpu->number : numa;
        json_t *entry = json_pack("{si}", "device", gpu);
        member_set_text(entry, "cpus", stated ? stated : cpu->cpus);
        member_set_number(entry, "numa_node", numa >= 0 ? (double)numa : NAN);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_limit(const Graph *graph, const GpuRing *ring)
{
    int from = ring->order.items[ring->limiting_hop];
    int to = ring->order.items[(ring->limiting_hop + 1) % ring->order.count];
    GraphPath path = graph_path(graph, from, to);
    AUTO_FREE char *link = graph_describe_link(graph, ring->limiting_link);
    return json_pack("{si si ss ss si}", "from", from, "to", to, "class",
                     path_class_name(&path).text, "link", link, "hops_sharing",
                     ring->limiting_share);
}

static json_t *describe_ring(const Graph *graph, const GpuRing *ring)
{
    json_t *entry = json_pack("{so si si}", "order", indices_to_json(&ring->order), "cpu_hops",
                              ring->cpu_hops, "socket_crossings", ring->socket_crossings);
    member_set_number(entry, "bus_bandwidth", ring->bandwidth);
    member_set_flag(entry, "assumed", ring->assumed);
    if (ring->limiting_link != NO_LINK)
        member_set(entry, "limiting_hop", describe_limit(graph, ring));
    return entry;
}

static bool is_in_use(const Device *device)
{
    size_t position;
    const json_t *process;
    json_array_foreach(fact_get(device->facts, FACT_PROCESSES), position, process)
        if (text_equal(member_text(process, "kind"), "compute"))
            return true;
    return false;
}

static json_t *plan_ring(const Graph *graph, const Report *report, const Indices *gpus, int pick)
{
    size_t wanted = pick > 0 ? (size_t)pick : gpus->count;
    AUTO_INDICES Indices idle = {0}, busy = {0};
    FOR_EACH(gpu, *gpus)
        indices_add_once(is_in_use(report_device(report, gpu)) ? &busy : &idle, gpu);
    bool spares_busy = busy.count > 0 && idle.count >= wanted;
    AUTO_RING GpuRing ring = ring_pick(graph, spares_busy ? &idle : gpus, wanted);

    json_t *entry = describe_ring(graph, &ring);
    member_set_flag(entry, "exact", ring.exact);
    member_set_number(entry, "mesh_bandwidth", ring_mesh_bandwidth(graph, &ring));
    if (spares_busy)
        member_set(entry, "in_use", indices_to_json(&busy));
    AUTO_FREE char *environment = plan_environment(report, &ring.order);
    AUTO_FREE char *by_uuid = plan_environment_by_uuid(report, &ring.order);
    member_set_text(entry, "environment", environment);
    member_set_text(entry, "environment_by_uuid", by_uuid);

    AUTO_INDICES Indices by_index = indices_copy(&ring.order);
    indices_sort(&by_index);
    AUTO_RING GpuRing plain = ring_predict(graph, &by_index);
    if (ring_is_better(&ring, &plain))
        member_set(entry, "index_order", describe_ring(graph, &plain));
    return entry;
}

json_t *topology_plan(const Report *report)
{
    AUTO_TOPOLOGY RecordedTopology recorded = topology_of(report);
    /* Without a tree, `topo` still shows the GPUs and whatever NVLinks they list. */
    if (!recorded.recorded || (graph_source(report) == GRAPH_NONE && report->goal != GOAL_LAYOUT))
        return NULL;

    AUTO_GRAPH Graph *graph = graph_of(report);
    AUTO_INDICES Indices gpus = topology_chosen(graph, report);
    json_t *plan = json_object();
    member_set(plan, "tree", plan_tree(graph, report));
    if (gpus.count == 0)
        return plan;
    if (gpus.count <= MAX_GPUS_WITH_PATHS)
        member_set(plan, "paths", plan_paths(graph, &gpus));
    member_set(plan, "uplinks", plan_uplinks(graph));
    member_set(plan, "affinity", plan_affinity(graph, report, &gpus));
    member_set(plan, "assumptions", plan_assumptions(graph, report));
    member_set(plan, "ring", plan_ring(graph, report, &gpus, recorded.pick));
    return plan;
}
