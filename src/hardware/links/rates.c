/* What each link of a graph can carry. */
#include "hardware/cards.h"
#include "hardware/limits.h"
#include "hardware/links/build.h"

#include <limits.h>

/* What large copies reach of the wire's rate, after packet headers and acknowledgements. */
#define PCIE_EFFICIENCY 0.83
#define NVLINK_EFFICIENCY 0.88
#define OTHER_EFFICIENCY 0.8
/* An Intel CPU forwards traffic between devices in 64-byte packets. */
#define INTEL_FORWARDING (5.0 / 6)

/* For links of which nothing is known: the commonest of each kind. */
#define USUAL_GEN 4
#define USUAL_WIDTH 16
#define USUAL_NVLINK_RATE 25.0

static bool is_intel(const RecordedCpu *cpu)
{
    return text_equal(cpu->vendor, "GenuineIntel");
}

/* GB/s between devices on different sockets: the figures that NCCL plans with. */
static double between_sockets(const RecordedCpu *cpu)
{
    enum { SKYLAKE = 0x55, SAPPHIRE_RAPIDS = 0x8f, EMERALD_RAPIDS = 0xcf };
    int model = cpu->model < 0 ? SKYLAKE : cpu->model;
    if (is_intel(cpu))
        return cpu->family > 6 || model >= EMERALD_RAPIDS ? 40
               : model >= SAPPHIRE_RAPIDS                 ? 22
               : model >= SKYLAKE                         ? 10
                                                          : 6;
    return text_equal(cpu->vendor, "IBM") ? 32 : 16;
}

/* Gen1 and Gen2, to which an idle card falls, give multiples of 0.25 GB/s; later ones never do. */
static bool looks_idle(double rate)
{
    return rate <= limit_pcie(2, 16) && fmod(rate, limit_pcie(1, 1)) == 0;
}

static void settle_gpu_pcie(Link *link, const Device *device)
{
    PcieLink card = device ? pcie_card_link(device) : (PcieLink){0};
    const Facts *facts = device ? device->facts : NULL;
    int gen = fact_int(facts, FACT_PCIE_MAX_GEN, card.gen);
    int width = fact_int(facts, FACT_PCIE_WIDTH, 0);
    double stated = limit_pcie(gen, width);
    /* Other makers' cards state the link behind their own bridge. */
    if (known(stated) && (card_is_nvidia(device) || !known(link->rate))) {
        link->rate = stated;
    } else if (!known(link->rate) || (looks_idle(link->rate) && card.gen != 1 && card.gen != 2)) {
        link->rate =
            limit_pcie(card.gen ? card.gen : USUAL_GEN, card.width ? card.width : USUAL_WIDTH);
        link->assumed = true;
    }
}

static void settle_nvlink(Link *link, const Device *device)
{
    const Card *card = card_named(device->name);
    double each = card && card->nvlink_rate > 0 ? card->nvlink_rate : NAN;
    if (known(link->rate)) {
        if (link->count == 0 && link->rate / each < UCHAR_MAX)
            link->count = (int)lround(link->rate / each);
        return;
    }
    size_t position;
    const json_t *stated;
    json_array_foreach(fact_get(device->facts, FACT_NVLINKS), position, stated)
        if (known(rate_if_possible(member_number(stated, "rate"))))
            each = rate_if_possible(member_number(stated, "rate"));
    link->assumed = !known(each) || link->count == 0;
    link->rate = (known(each) ? each : USUAL_NVLINK_RATE) * (link->count ? link->count : 1);
}

static bool is_virtual(const Report *report)
{
    bool guest = fact_is_true(report->host, HOST_VIRTUAL_MACHINE);
    FOR_EACH(device, report->devices)
        guest |= text_equal(fact_text(device->facts, FACT_VIRTUALIZATION), "passthrough");
    return guest;
}

static void settle_tree(Graph *graph, const Report *report)
{
    AUTO_FREE double *widest_below = alloc_zeroed(graph->nodes.count, sizeof *widest_below);
    for (size_t position = graph->nodes.count - 1; position > 0; position--) {
        const Node *node = &graph->nodes.items[position];
        if (node->uplink == NO_LINK || graph->links.items[node->uplink].kind != LINK_PCIE)
            continue;
        Link *link = &graph->links.items[node->uplink];
        if (node->kind == NODE_GPU) {
            settle_gpu_pcie(link, report_device(report, node->number));
        } else if (!known(link->rate) || (graph->virtual && node->kind == NODE_SWITCH)) {
            link->rate = widest_below[position] > 0 ? widest_below[position]
                                                    : limit_pcie(USUAL_GEN, USUAL_WIDTH);
            link->assumed = true;
        }
        if (node->kind != NODE_NIC)
            widest_below[node->parent] = fmax(widest_below[node->parent], link->rate);
    }
}

void rates_settle(Graph *graph, const Report *report, const RecordedCpu *cpu)
{
    graph->virtual = is_virtual(report);
    settle_tree(graph, report);
    for (size_t position = 0; position < graph->links.count; position++) {
        Link *link = &graph->links.items[position];
        bool at_root = graph->nodes.items[link->to].kind != NODE_SWITCH;
        switch (link->kind) {
        case LINK_INTERNAL:
            link->usable = INFINITY;
            break;
        case LINK_SOCKET:
            link->usable = between_sockets(cpu);
            link->assumed = true;
            break;
        case LINK_PCIE:
            link->usable =
                link->rate * PCIE_EFFICIENCY * (at_root && is_intel(cpu) ? INTEL_FORWARDING : 1);
            break;
        case LINK_NVLINK:
            settle_nvlink(link, report_device(report, graph->nodes.items[link->from].number));
            link->usable = link->rate * NVLINK_EFFICIENCY;
            break;
        default:
            link->assumed = !known(link->rate);
            link->rate = link->assumed ? USUAL_NVLINK_RATE : link->rate;
            link->usable = link->rate * OTHER_EFFICIENCY;
        }
    }
}
