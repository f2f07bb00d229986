/* The tree as it is drawn, and what its figures take for granted. */
#include "diagnose/topology/plan.h"
#include "hardware/cards.h"
#include "model/json.h"
#include "model/sections/topology.h"

typedef struct {
    int first_child, next_sibling; /* among the nodes worth drawing; 0 for none */
} TreeBranch;

static json_t *describe_link(const Link *link, const char *to)
{
    json_t *entry = json_pack("{ss ss}", "kind", link_kind_name(link->kind), "to", to);
    member_set_number(entry, "count", link->count > 0 ? (double)link->count : NAN);
    member_set_number(entry, "rate", link->assumed ? NAN : link->rate);
    return entry;
}

static bool alike(const Link *a, const Link *b)
{
    return a->kind == b->kind && a->count == b->count && a->rate == b->rate;
}

/* One entry for all the peers that the GPU reaches by like links. */
static void add_direct_links(json_t *list, const Graph *graph, int node)
{
    size_t count = graph->gpus.count;
    const int *row = &graph->direct[(size_t)graph_slot_of(graph, node) * count];
    AUTO_FREE bool *listed = alloc_zeroed(count, sizeof *listed);
    for (size_t first = 0; first < count; first++) {
        if (row[first] == NO_LINK || listed[first])
            continue;
        const Link *link = &graph->links.items[row[first]];
        AUTO_INDICES Indices peers = {0};
        for (size_t slot = first; slot < count; slot++)
            if (row[slot] != NO_LINK && alike(link, &graph->links.items[row[slot]])) {
                listed[slot] = true;
                LIST_ADD(peers, graph->gpus.items[slot]);
            }
        indices_sort(&peers);
        json_t *entry = describe_link(link, "gpu");
        member_set(entry, "devices", indices_to_json(&peers));
        json_array_append_new(list, entry);
    }
}

static void describe_gpu(json_t *entry, const Graph *graph, const Report *report, int position)
{
    const Node *node = &graph->nodes.items[position];
    member_set_number(entry, "device", node->number);
    member_set_text(entry, "name", report_device(report, node->number)->name);
    json_t *links = json_array();
    if (graph->direct)
        add_direct_links(links, graph, position);
    if (node->fabric_link != NO_LINK)
        json_array_append_new(links,
                              describe_link(&graph->links.items[node->fabric_link], "nvswitch"));
    if (node->cpu_link != NO_LINK)
        json_array_append_new(links, describe_link(&graph->links.items[node->cpu_link], "cpu"));
    member_set(entry, "links", links);
}

static void add_nodes(json_t *list, const Graph *graph, const Report *report,
                      const TreeBranch *branches, int parent)
{
    for (int position = branches[parent].first_child; position;
         position = branches[position].next_sibling) {
        const Node *node = &graph->nodes.items[position];
        const Link *uplink = &graph->links.items[node->uplink];
        json_t *entry =
            json_pack("{ss si}", "kind", node_kind_name(node->kind), "depth", node->depth - 1);
        member_set_text(entry, "bus_id", node->bus_id);
        member_set_text(entry, "name", node->name);
        member_set_text(entry, "cpus", node->cpus);
        /* An NVSwitch's PCIe link serves only to manage it. */
        if (!uplink->assumed && node->kind != NODE_NVSWITCH)
            member_set_number(entry, "rate", uplink->rate);
        if (node->unplaced)
            member_set_flag(entry, "unplaced", true);
        if (node->number >= 0 && node->kind == NODE_GPU)
            describe_gpu(entry, graph, report, position);
        else if (node->number >= 0)
            member_set_number(entry, "number", node->number);
        json_array_append_new(list, entry);
        add_nodes(list, graph, report, branches, position);
    }
}

json_t *plan_tree(const Graph *graph, const Report *report)
{
    AUTO_FREE TreeBranch *branches = alloc_zeroed(graph->nodes.count, sizeof *branches);
    for (int position = (int)graph->nodes.count - 1; position > 0; position--) {
        const Node *node = &graph->nodes.items[position];
        bool is_part =
            node->kind == NODE_SOCKET || (node->kind >= NODE_GPU && node->kind != NODE_FABRIC);
        if (!is_part && !branches[position].first_child)
            continue;
        branches[position].next_sibling = branches[node->parent].first_child;
        branches[node->parent].first_child = position;
    }
    json_t *list = json_array();
    add_nodes(list, graph, report, branches, MACHINE_NODE);
    return list;
}

/* The GPUs whose place or link rate no source gave, and the rates assumed. */
typedef struct {
    Indices unplaced, pcie, nvlink, unlisted;
    double pcie_rate, nvlink_rate, socket_rate;
    bool has_xgmi;
} Assumptions;

static bool has_nvlinks(const Graph *graph, int node)
{
    FOR_EACH(link, graph->links)
        if (link.kind == LINK_NVLINK && (link.from == node || link.to == node))
            return true;
    return false;
}

static Assumptions find_assumed(const Graph *graph, const Report *report)
{
    Assumptions assumed = {.socket_rate = NAN};
    FOR_EACH(link, graph->links) {
        const Node *from = &graph->nodes.items[link.from], *to = &graph->nodes.items[link.to];
        assumed.has_xgmi |= link.kind == LINK_XGMI;
        if (!link.assumed || from->kind != NODE_GPU || from->number < 0)
            continue;
        if (link.kind == LINK_PCIE) {
            assumed.pcie_rate = fmax(assumed.pcie_rate, link.rate);
            LIST_ADD(assumed.pcie, from->number);
            continue;
        }
        assumed.nvlink_rate = link.rate / (link.count ? link.count : 1);
        indices_add_once(&assumed.nvlink, from->number);
        if (to->kind == NODE_GPU)
            indices_add_once(&assumed.nvlink, to->number);
    }
    FOR_EACH(gpu, graph->gpus) {
        int node = graph_node_of(graph, gpu);
        const Card *card = card_named(report_device(report, gpu)->name);
        if (graph->nodes.items[node].unplaced)
            LIST_ADD(assumed.unplaced, gpu);
        if (graph->source == GRAPH_EXPORT && card && card->form == FORM_SXM &&
            !has_nvlinks(graph, node))
            LIST_ADD(assumed.unlisted, gpu);
        GraphPath path = graph_path(graph, graph->gpus.items[0], gpu);
        for (size_t i = 0; i < path.wire_count; i++)
            if (graph->links.items[WIRE_LINK(path.wires[i])].kind == LINK_SOCKET)
                assumed.socket_rate = graph->links.items[WIRE_LINK(path.wires[i])].usable;
    }
    return assumed;
}

/* Uses up `gpus`, whose description stands between the two parts. */
static void say_of(json_t *list, const char *before, Indices *gpus, const char *after)
{
    if (gpus->count > 0) {
        AUTO_FREE char *who = indices_describe(gpus);
        json_array_append_new(list, json_sprintf("%s%s%s", before, who, after));
    }
    indices_clear(gpus);
}

json_t *plan_assumptions(const Graph *graph, const Report *report)
{
    json_t *list = json_array();
    Assumptions assumed = find_assumed(graph, report);
    AUTO_TOPOLOGY RecordedTopology recorded = topology_of(report);
    if (recorded.unknown.graph)
        json_array_append_new(list, value_of_text(recorded.unknown.graph));
    AUTO_FREE char *pcie =
        text_format(" is not known, or was read at idle; up to %s GB/s is assumed.",
                    text_figure(assumed.pcie_rate).text);
    AUTO_FREE char *nvlink = text_format(" is not known; %s GB/s a link is assumed.",
                                         text_figure(assumed.nvlink_rate).text);
    say_of(list, "The place of ", &assumed.unplaced, " in the tree is not known.");
    say_of(list, "The PCIe rate of ", &assumed.pcie, pcie);
    say_of(list, "The NVLink rate of ", &assumed.nvlink, nvlink);
    say_of(list, "The export lists no NVLinks for ", &assumed.unlisted,
           ", though this model has them, so the real paths may be much faster.");
    if (known(assumed.socket_rate))
        json_array_append_new(
            list, json_sprintf("%s GB/s between sockets is a planning figure, not a link's rate.%s",
                               text_figure(assumed.socket_rate).text,
                               graph->source == GRAPH_MATRIX
                                   ? " A matrix does not show sockets, so each NUMA node counts "
                                     "as one."
                                   : ""));
    if (graph->fabric != NO_NODE && graph->source == GRAPH_EXPORT)
        json_array_append_new(
            list,
            json_string(
                "An export lists no links between NVSwitches; they are taken to form one fabric."));
    if (assumed.has_xgmi)
        json_array_append_new(
            list,
            json_string("XGMI rates are nominal: hwloc does not tell one link from several."));
    if (graph->virtual && graph->source == GRAPH_LIVE)
        json_array_append_new(list,
                              json_string("This is a virtual machine: the tree is what the "
                                          "hypervisor shows, which may not be the real one."));
    return list;
}
