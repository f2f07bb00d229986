/* What sends traffic between GPUs the long way: no-peer-access, cross-socket and acs-redirect. */
#include "diagnose/links/links.h"

/* The GPUs whose position in the list is marked. */
static Indices marked(const Indices *gpus, const bool *marks)
{
    Indices some = {0};
    for (size_t i = 0; i < gpus->count; i++)
        if (marks[i])
            LIST_ADD(some, gpus->items[i]);
    return some;
}

static bool are_two_cards(const RuleContext *context, int a, int b)
{
    int one = graph_node_of(context->graph, a), other = graph_node_of(context->graph, b);
    return one != NO_NODE && other != NO_NODE && one != other;
}

static bool is_behind_one_switch(const GraphPath *path)
{
    return path->class == PATH_PIX || path->class == PATH_PXB;
}

static bool access_is_due(const RuleContext *context, const Device *one, const Device *other)
{
    GraphPath path = graph_path(context->graph, one->index, other->index);
    if (card_is_sliced(one) || card_is_vgpu(one) || card_is_sliced(other))
        return false;
    if (path.class == PATH_NVLINK)
        return true;
    if (context->graph->virtual || !text_equal(one->name, other->name))
        return false;
    return is_behind_one_switch(&path) ? card_is_nvidia(one) && !card_is_geforce(one)
                                       : fully_linked_card(one) != NULL;
}

static void report_no_access(const RuleContext *context, const Indices *gpus, size_t denied,
                             size_t asked, bool due)
{
    bool geforce = true;
    FOR_EACH(gpu, *gpus)
        geforce &= card_is_geforce(report_device(context->report, gpu));
    Finding *finding =
        links_find(context, CAUSE_NO_PEER_ACCESS, due ? SEVERITY_WARNING : SEVERITY_NOTE, gpus,
                   "copies between GPUs go through host memory");
    if (denied == asked)
        finding_evidence(finding, "No GPU has peer access to another.");
    else
        finding_evidence(finding, "Peer access is missing in %zu of %zu directions.", denied,
                         asked);
    if (due) {
        finding_evidence(finding, "These cards and their links support it.");
        finding_fix(finding, "Check nvidia-fabricmanager, the IOMMU and ACS; `nvidia-smi topo "
                             "-p2p r` gives the driver's reason.");
    } else if (geforce) {
        finding_evidence(finding, "NVIDIA's driver withholds it from most GeForce cards.");
        finding_fix(finding,
                    "Nothing is broken. Send less between the GPUs, or overlap it with work.");
    } else {
        finding_fix(finding, "Keep a job on GPUs that have it; `nvidia-smi topo -p2p r` gives the "
                             "driver's reason for each pair.");
    }
}

static void judge_access_matrix(const RuleContext *context, const Measurement *access)
{
    const Indices *gpus = &access->devices;
    AUTO_FREE bool *without = alloc_zeroed(gpus->count + 1, sizeof *without);
    AUTO_FREE const Device **devices = alloc_zeroed(gpus->count + 1, sizeof(Device *));
    for (size_t i = 0; i < gpus->count; i++)
        devices[i] = report_device(context->report, gpus->items[i]);
    size_t denied = 0, asked = 0;
    bool due = false;
    for (size_t row = 0; row < gpus->count; row++)
        for (size_t column = 0; column < gpus->count; column++) {
            double cell = *measurement_cell(access, row, column);
            if (!known(cell) || !are_two_cards(context, gpus->items[row], gpus->items[column]))
                continue;
            asked++;
            if (cell != 0)
                continue;
            denied++;
            without[row] = without[column] = true;
            due = due || access_is_due(context, devices[row], devices[column]);
        }
    AUTO_INDICES Indices affected = marked(gpus, without);
    if (denied > 0)
        report_no_access(context, &affected, denied, asked, due);
    else if (asked > 0)
        links_rule_out(context, CAUSE_NO_PEER_ACCESS, gpus, "Every pair has peer access.");
}

void judge_peer_access(RuleContext *context)
{
    FOR_EACH(measurement, context->report->measurements)
        if (measurement->figure == FIGURE_PEER_ACCESS && measurement->matrix &&
            !measurement_is_superseded(measurement) &&
            !diagnosis_lookup(context->diagnosis, CAUSE_NO_PEER_ACCESS, NO_DEVICE))
            judge_access_matrix(context, measurement);
}

static void report_sockets(const RuleContext *context, const Indices *gpus, size_t crossing,
                           size_t pairs)
{
    const char *sides =
        context->graph->source == GRAPH_MATRIX ? "sockets or NUMA nodes" : "sockets";
    Finding *finding = links_find(context, CAUSE_CROSS_SOCKET, SEVERITY_NOTE, gpus,
                                  "traffic between some GPUs crosses between %s", sides);
    finding_evidence(finding,
                     "That is the only path for %zu of %zu pairs, and usually the slowest.",
                     crossing, pairs);
    if (member_int(json_object_get(context->diagnosis->plan, "ring"), "socket_crossings", -1) == 0)
        finding_evidence(finding, "The best ring avoids it.");
    finding_fix(finding, "Keep a small job on one side; `gpuwhy topo --pick N` chooses its GPUs.");
}

void judge_sockets(RuleContext *context)
{
    const Indices *gpus = &context->graph->gpus;
    AUTO_FREE bool *crosses = alloc_zeroed(gpus->count + 1, sizeof *crosses);
    size_t crossing = 0, pairs = 0;
    bool certain = true;
    for (size_t a = 0; a < gpus->count && context->graph->source != GRAPH_NONE; a++)
        for (size_t b = a + 1; b < gpus->count; b++) {
            GraphPath path = graph_path(context->graph, gpus->items[a], gpus->items[b]);
            pairs++;
            crossing += path.crosses_sockets;
            crosses[a] |= path.crosses_sockets;
            crosses[b] |= path.crosses_sockets;
            certain &=
                is_gpu_link(&path) || (path.class != PATH_UNKNOWN && !context->graph->virtual);
        }
    AUTO_INDICES Indices affected = marked(gpus, crosses);
    if (crossing > 0)
        report_sockets(context, &affected, crossing, pairs);
    else if (pairs > 0 && certain)
        links_rule_out(context, CAUSE_CROSS_SOCKET, gpus, "No path between GPUs crosses sockets.");
}

/* The last bridge above a card is a root port, where traffic has reached the CPU anyway. */
static bool redirects_below_root(const Device *device, const json_t *redirecting)
{
    const json_t *path = fact_get(device->facts, FACT_PCIE_PATH);
    for (size_t hop = 0; hop + 1 < json_array_size(path); hop++) {
        const char *bus_id = member_text(json_array_get(path, hop), "bus_id");
        if (bus_id && json_object_get(redirecting, bus_id))
            return true;
    }
    return json_array_size(path) == 0;
}

static const char *root_port_of(const Device *device)
{
    const json_t *path = fact_get(device->facts, FACT_PCIE_PATH);
    return member_text(json_array_get(path, json_array_size(path) - 1), "bus_id");
}

/* With no tree, cards below one root port still show that a switch joins them. */
static bool share_root_port(const Device *one, const Device *other)
{
    return !fully_linked_card(one) && text_equal(root_port_of(one), root_port_of(other));
}

/* The GPUs that share a PCIe switch with a peer, and whose traffic is sent to the CPU instead. */
static Indices redirected_gpus(const RuleContext *context, const json_t *redirecting,
                               bool *all_known)
{
    Indices gpus = {0};
    *all_known = context->graph->gpus.count > 1;
    FOR_EACH(gpu, context->graph->gpus) {
        const Device *device = report_device(context->report, gpu);
        bool uses_switch = false;
        FOR_EACH(peer, context->graph->gpus) {
            GraphPath path = graph_path(context->graph, gpu, peer);
            uses_switch = uses_switch || is_behind_one_switch(&path) ||
                          (path.class == PATH_UNKNOWN && root_port_of(device) &&
                           share_root_port(device, report_device(context->report, peer)));
            *all_known &= path.class != PATH_UNKNOWN;
        }
        if (uses_switch && redirects_below_root(device, redirecting))
            LIST_ADD(gpus, gpu);
    }
    return gpus;
}

static void report_acs(const RuleContext *context, const json_t *redirecting, size_t count,
                       const char *example)
{
    bool all_known;
    AUTO_INDICES Indices gpus = redirected_gpus(context, redirecting, &all_known);
    bool harms = gpus.count > 0 && !context->graph->virtual;
    Finding *finding =
        links_find(context, CAUSE_ACS_REDIRECT, harms ? SEVERITY_WARNING : SEVERITY_NOTE, &gpus,
                   "ACS sends traffic between PCIe devices through the CPU");
    finding_evidence(finding, "Redirection is on at %zu %s%s%s.", count,
                     count == 1 ? "bridge" : "bridges",
                     !example     ? ""
                     : count == 1 ? ", "
                                  : ", such as ",
                     example ? example : "");
    finding_evidence(finding, gpus.count > 0 ? "These GPUs share a switch, and would otherwise "
                                               "talk straight through it."
                              : all_known    ? "No two GPUs talk through such a switch, but it can "
                                               "slow traffic between a GPU and a NIC."
                                             : "It slows GPUs that talk to each other, or to a "
                                               "NIC, through one PCIe switch.");
    finding_fix(finding, "On bare metal, turn ACS or the IOMMU off in the BIOS. Keep it where "
                         "virtual machines need the isolation.");
}

void judge_acs(RuleContext *context)
{
    const json_t *bridges = fact_get(context->report->host, HOST_ACS), *bridge;
    json_auto_t *redirecting = json_object();
    const char *example = NULL;
    size_t position, count = 0;
    json_array_foreach(bridges, position, bridge) {
        if (!member_is_true(bridge, "redirects") || member_is_false(bridge, "above_gpu"))
            continue;
        const char *bus_id = member_text(bridge, "bus_id");
        count++;
        example = example ? example : bus_id;
        if (bus_id)
            member_set_flag(redirecting, bus_id, true);
    }
    if (count > 0)
        report_acs(context, redirecting, count, example);
    else if (json_array_size(bridges) > 0)
        diagnosis_rule_out(context->diagnosis, CAUSE_ACS_REDIRECT, NO_DEVICE,
                           "No bridge that was read redirects a GPU's traffic.");
}
