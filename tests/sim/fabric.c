#include "sim/fabric.h"

#include "sim/card.h"

#define USUAL_BETWEEN_SOCKETS 12.0
#define USUAL_HOST_MEMORY_RATE 400.0
/* A CPU forwards traffic between devices in smaller packets. */
#define FORWARDING_WEIGHT 1.2
/* Of a switch's uplink, what is left to traffic that ACS sends round by the CPU. */
#define REDIRECTED_SHARE 0.3

/* By Engine: bytes on the wire for a byte of data, with it and against it. */
typedef struct {
    double with, against;
} Cost;
static const Cost nvlink_costs[] = {{272.0 / 256, 0.01}, {144.0 / 128, 0.02}, {144.0 / 128, 0.125}};
static const Cost pcie_costs[] = {{1.17, 0.08}, {1.2, 0.08}, {1.25, 0.2}};

typedef struct {
    char *name;
    double capacity;
} SimWire;
static LIST(SimWire) wires;

static void use(Flow *flow, double weight, double capacity, const char *format, ...) PRINTF_LIKE(4);
static void use(Flow *flow, double weight, double capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *name = text_vformat(format, arguments);
    va_end(arguments);
    size_t wire = 0;
    while (wire < wires.count && !text_equal(wires.items[wire].name, name))
        wire++;
    if (wire == wires.count)
        LIST_ADD(wires, (SimWire){text_copy(name), capacity});
    if (flow->count == FLOW_MAX_USES)
        machine_refuse("its switches are nested too deeply.");
    flow->uses[flow->count].wire = (int)wire;
    flow->uses[flow->count++].weight = weight;
}

/* A link with a wire "up" and a wire "down". */
static void cross(Flow *flow, Cost cost, double capacity, const char *link, bool up)
{
    use(flow, cost.with, capacity, "%s %s", link, up ? "up" : "down");
    use(flow, cost.against, capacity, "%s %s", link, up ? "down" : "up");
}

static Cost weighted(Cost cost, double factor)
{
    return (Cost){cost.with * factor, cost.against * factor};
}

double switch_uplink_rate(const json_t *bridge)
{
    return pcie_rate((SimPcie){member_int(bridge, "gen", 3), member_int(bridge, "width", 16)});
}

static const char *parent_of(const char *bridge)
{
    return member_text(machine_switch(bridge), "parent");
}

/* The switch at which traffic between the two turns round, or NULL for a CPU. */
static const char *common_switch(const SimCard *a, const SimCard *b)
{
    for (const char *one = a->bridge; one; one = parent_of(one))
        for (const char *other = b->bridge; other; other = parent_of(other))
            if (text_equal(one, other))
                return one;
    return NULL;
}

/* Between the card and the switch `top`, or its CPU. */
static void climb(Flow *flow, const SimCard *card, const char *top, Cost cost, double at_root,
                  bool up)
{
    double own = pcie_rate(card_trained_link(card));
    cross(flow, weighted(cost, card->bridge ? 1 : at_root), own, card->bus_id, up);
    for (const char *bridge = card->bridge; bridge && !text_equal(bridge, top);
         bridge = parent_of(bridge))
        cross(flow, weighted(cost, parent_of(bridge) ? 1 : at_root),
              switch_uplink_rate(machine_switch(bridge)), bridge, up);
}

void flow_with_host(Flow *flow, const SimCard *card, bool to_card)
{
    double mine = 1 - card_other(card, "copy_share");
    climb(flow, card, NULL, weighted(pcie_costs[BY_COPY_ENGINE], 1 / mine), 1, !to_card);
    use(flow, 1, number_or(machine()->spec, "host_memory_rate", USUAL_HOST_MEMORY_RATE),
        "memory of socket %d", card->socket);
}

void flow_cap(Flow *flow, const SimCard *card, double share)
{
    use(flow, pcie_costs[BY_COPY_ENGINE].with, share * pcie_rate(card_trained_link(card)),
        "uploads of %d", card->position);
}

static void flow_over_pcie(Flow *flow, const SimCard *from, const SimCard *to, Cost cost)
{
    const char *turn = common_switch(from, to);
    if (member_is_true(machine_switch(turn), "acs")) {
        use(flow, cost.with, REDIRECTED_SHARE * switch_uplink_rate(machine_switch(turn)),
            "redirection at %s from %d", turn, from->position);
        turn = NULL;
    }
    climb(flow, from, turn, cost, FORWARDING_WEIGHT, true);
    climb(flow, to, turn, cost, FORWARDING_WEIGHT, false);
    if (from->socket != to->socket)
        cross(flow, cost, number_or(machine()->spec, "between_sockets", USUAL_BETWEEN_SOCKETS),
              "sockets", from->socket < to->socket);
}

static bool has_nvswitch(void)
{
    return member_is_true(machine()->spec, "nvswitch");
}

static int links_to_switches(const SimCard *card)
{
    return member_int(card->rated, "nvlink_count", 0) - member_int(card->spec, "nvlinks_down", 0);
}

static int working_nvlinks(const SimCard *a, const SimCard *b)
{
    json_auto_t *link = machine_link(a, b);
    if (has_nvswitch())
        return (int)fmin(links_to_switches(a), links_to_switches(b));
    return member_int(link, "nvlinks", 0) - member_int(link, "down", 0);
}

void flow_between(Flow *flow, const SimCard *from, const SimCard *to, Engine engine)
{
    if (from == to) {
        use(flow, engine == BY_KERNEL_LOADS ? 1.1 : 2.2, card_memory_rate(from), "memory of %d",
            from->position);
        return;
    }
    json_auto_t *link = machine_link(from, to);
    int count = working_nvlinks(from, to);
    Cost cost =
        weighted((count > 0 ? nvlink_costs : pcie_costs)[engine], 1 / number_or(link, "scale", 1));
    if (member_known(link, "two_way"))
        cost.against = cost.with * (member_number(link, "two_way") - 1);
    double each = member_number(from->rated, "nvlink_rate");
    if (count <= 0) {
        flow_over_pcie(flow, from, to, cost);
    } else if (has_nvswitch()) {
        AUTO_FREE char *out = text_format("nvlinks of %d", from->position);
        AUTO_FREE char *in = text_format("nvlinks of %d", to->position);
        cross(flow, cost, each * links_to_switches(from), out, true);
        cross(flow, cost, each * links_to_switches(to), in, false);
    } else {
        use(flow, cost.with, each * count, "nvlinks %d>%d", from->position, to->position);
        use(flow, cost.against, each * count, "nvlinks %d>%d", to->position, from->position);
    }
}

/* What each wire carries when every flow has its rate, or with `unit` a rate of 1. */
static double *wire_loads(const Flows *flows, const bool *skip, bool unit)
{
    double *loads = alloc_zeroed(wires.count, sizeof *loads);
    for (size_t f = 0; f < flows->count; f++)
        for (size_t u = 0; !(skip && skip[f]) && u < flows->items[f].count; u++)
            loads[flows->items[f].uses[u].wire] +=
                flows->items[f].uses[u].weight * (unit ? 1 : flows->items[f].rate);
    return loads;
}

void flows_share(Flows *flows)
{
    AUTO_FREE bool *full = alloc_zeroed(flows->count, sizeof *full);
    for (;;) {
        AUTO_FREE double *taken = wire_loads(flows, NULL, false);
        AUTO_FREE double *rising = wire_loads(flows, full, true);
        double step = INFINITY;
        int tightest = -1;
        for (size_t w = 0; w < wires.count; w++)
            if (rising[w] > 0 && (wires.items[w].capacity - taken[w]) / rising[w] < step) {
                step = (wires.items[w].capacity - taken[w]) / rising[w];
                tightest = (int)w;
            }
        if (tightest < 0)
            return;
        for (size_t f = 0; f < flows->count; f++) {
            Flow *flow = &flows->items[f];
            flow->rate += full[f] ? 0 : step;
            for (size_t u = 0; u < flow->count; u++)
                full[f] |= flow->uses[u].wire == tightest;
        }
    }
}

double flows_lockstep_seconds(const Flows *flows, const Flow *flow)
{
    AUTO_FREE double *loads = wire_loads(flows, NULL, true);
    double seconds = 0;
    for (size_t u = 0; u < flow->count; u++)
        seconds =
            fmax(seconds, loads[flow->uses[u].wire] / wires.items[flow->uses[u].wire].capacity);
    return seconds;
}

bool fabric_gives_access(const SimCard *a, const SimCard *b)
{
    if (a == b)
        return true;
    json_auto_t *link = machine_link(a, b);
    const char *policy = member_text(machine()->spec, "peer_access");
    if (member_is_true(link, "no_access") || text_equal(policy, "none"))
        return false;
    return working_nvlinks(a, b) > 0 ||
           !(text_equal(policy, "nvlink") ||
             (text_equal(policy, "same-socket") && a->socket != b->socket));
}

double fabric_latency_seconds(const SimCard *from, const SimCard *to)
{
    if (from == to)
        return 0.2e-6;
    if (working_nvlinks(from, to) > 0)
        return 0.8e-6;
    const char *turn = common_switch(from, to);
    bool through_cpu = !turn || member_is_true(machine_switch(turn), "acs");
    return 1.2e-6 + 0.4e-6 * through_cpu + 0.3e-6 * (from->socket != to->socket);
}

static void add_nvlinks(json_t *list, const SimCard *card, const SimCard *remote, int count,
                        int down, double errors)
{
    for (int i = 0; i < count; i++) {
        bool active = i < count - down;
        json_t *entry = json_pack("{sisb}", "link", (int)json_array_size(list), "active", active);
        json_array_append_new(list, entry);
        if (!active)
            continue;
        member_set_number(entry, "rate", member_number(card->rated, "nvlink_rate"));
        member_set_text(entry, "remote", remote ? "gpu" : "switch");
        member_set_text(entry, "remote_bus_id", remote ? remote->bus_id : NULL);
        member_set_number(entry, "replay_errors", i == 0 ? errors : 0);
        member_set_number(entry, "crc_errors", i == 0 ? errors : 0);
        member_set_number(entry, "recovery_errors", 0);
    }
}

json_t *fabric_nvlinks(const SimCard *card)
{
    json_t *list = json_array();
    int count = member_int(card->rated, "nvlink_count", 0);
    if (has_nvswitch())
        add_nvlinks(list, card, NULL, count, member_int(card->spec, "nvlinks_down", 0),
                    number_or(card->spec, "nvlink_errors", 0));
    for (int i = 0; !has_nvswitch() && i < machine()->count; i++) {
        const SimCard *remote = &machine()->cards[i];
        json_auto_t *link = remote == card ? NULL : machine_link(card, remote);
        add_nvlinks(list, card, remote, member_int(link, "nvlinks", 0), member_int(link, "down", 0),
                    number_or(link, "errors", 0));
    }
    int unwired = count - (int)json_array_size(list);
    add_nvlinks(list, card, NULL, unwired, unwired, 0);
    return list;
}
