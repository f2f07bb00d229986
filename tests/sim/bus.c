/* What the kernel and hwloc say of a simulated machine: its host, its bus and its tree. */
#include "model/json.h"
#include "sim/card.h"
#include "sim/fabric.h"
#include "sim/sim.h"

#define CPUS_PER_SOCKET 16
#define SKYLAKE 0x55

static int socket_count(void)
{
    return member_int(machine()->spec, "sockets", 1);
}

static json_t *cpus_of(int socket)
{
    return json_sprintf("%d-%d", socket * CPUS_PER_SOCKET, (socket + 1) * CPUS_PER_SOCKET - 1);
}

static json_t *switch_bus_id(const char *name)
{
    int position = 0;
    const char *key;
    json_t *bridge;
    json_object_foreach(json_object_get(machine()->spec, "switches"), key, bridge) {
        if (text_equal(key, name))
            break;
        position++;
    }
    return json_sprintf("0000:%02x:00.0", 1 + position);
}

static void list_card(Facts *host, const SimCard *card)
{
    const char *missing = member_text(card->spec, "missing");
    if (text_equal(missing, "absent"))
        return;
    json_t *entry = json_object();
    member_set_text(entry, "bus_id", card->bus_id);
    member_set_text(entry, "vendor", fact_text(card->rated, FACT_VENDOR));
    member_set_text(entry, "pci_id", fact_text(card->rated, FACT_PCI_ID));
    if (!text_equal(missing, CARD_NO_DRIVER))
        member_set_text(entry, "driver",
                        text_equal(missing, CARD_RESERVED) ? "vfio-pci"
                        : card_is_nvidia_made(card)        ? "nvidia"
                                                           : "amdgpu");
    member_set_flag(entry, "integrated", fact_is_true(card->rated, FACT_INTEGRATED));
    member_set_text(entry, "state", missing ?: CARD_WORKING);
    fact_append(host, HOST_PCI_CARDS, entry);
}

/* The downstream port that the card is plugged into. */
static json_t *port_bus_id(const SimCard *card)
{
    return json_sprintf("0000:%02x:01.0", 0x17 + 8 * card->position);
}

static void list_acs(Facts *host, const SimCard *card)
{
    const json_t *bridge = machine_switch(card->bridge);
    if (member_known(bridge, "acs"))
        fact_append(host, HOST_ACS,
                    json_pack("{sosbsb}", "bus_id", port_bus_id(card), "redirects",
                              member_is_true(bridge, "acs"), "above_gpu", true));
    fact_set_unknown(host, HOST_ACS, "needs root");
}

json_t *answer_host(Call *call)
{
    if (fails_at(call, machine()->spec, "host"))
        return NULL;
    AUTO_REPORT Report *report = report_new(NULL);
    Facts *host = report->host;
    report->host_name = text_copy(member_text(machine()->spec, "name") ?: "simulated");
    fact_set_number(host, HOST_CPU_COUNT, socket_count() * CPUS_PER_SOCKET);
    fact_set_number(host, HOST_CPUS_ALLOWED, socket_count() * CPUS_PER_SOCKET);
    fact_set_number(host, HOST_NUMA_NODES, socket_count());
    for (int socket = 0; socket < socket_count(); socket++)
        fact_append(host, HOST_ALLOWED_NODES, json_integer(socket));
    fact_append(host, HOST_PCI_CARDS, NULL);
    for (int i = 0; i < machine()->count; i++) {
        list_card(host, &machine()->cards[i]);
        list_acs(host, &machine()->cards[i]);
    }
    facts_merge(host, machine()->host);
    lay_over(host, json_object_get(machine()->spec, "host"));
    /* The driver reports these, if it works. */
    fact_remove(host, HOST_DRIVER_VERSION);
    fact_remove(host, HOST_CUDA_VERSION);
    refuse_unless_live(report, PROBE_NONE);
    return report_to_json(report);
}

json_t *answer_host_load(Call *call)
{
    (void)call;
    Facts *load = json_object();
    double quota = fact_number(machine()->host, HOST_CPU_QUOTA);
    if (known(quota))
        fact_set_number(load, HOST_CPU_THROTTLED,
                        fact_or(machine()->host, HOST_CPU_THROTTLED, quota < 1 ? 0.9 : 0));
    refuse_unless_live_facts(load);
    return load;
}

static json_t *hop(json_t *bus_id, SimPcie now, SimPcie most)
{
    return json_pack("{sosisisisi}", "bus_id", bus_id, "gen", now.gen, "width", now.width,
                     "max_gen", most.gen, "max_width", most.width);
}

json_t *card_pcie_path(const SimCard *card, bool under_load)
{
    SimPcie link = card_trained_link(card);
    link.gen = under_load || card_other(card, "time_share") > 0 ? link.gen : 1;
    json_t *path = json_pack("[o]", hop(port_bus_id(card), link, card_slot_link(card)));
    for (const char *name = card->bridge; name;
         name = member_text(machine_switch(name), "parent")) {
        const json_t *bridge = machine_switch(name);
        SimPcie uplink = {member_int(bridge, "gen", 3), member_int(bridge, "width", 16)};
        json_array_append_new(path, hop(switch_bus_id(name), uplink, (SimPcie){uplink.gen, 16}));
    }
    return path;
}

json_t *answer_bus(Call *call)
{
    AUTO_REPORT Report *report = report_from_json(call->arguments, &call->trouble->error);
    if (!report || fails_at(call, machine()->spec, "bus"))
        return NULL;
    for (int i = 0; i < machine()->count; i++)
        FOR_EACH(device, report->devices) {
            const SimCard *card = &machine()->cards[i];
            if (!text_equal(device->bus_id, card->bus_id))
                continue;
            Facts *facts = device->facts;
            fact_set_number(facts, FACT_PCIE_CARD_GEN,
                            fact_number(card->rated, FACT_PCIE_CARD_GEN));
            fact_set_number(facts, FACT_PCIE_CARD_WIDTH,
                            fact_number(card->rated, FACT_PCIE_CARD_WIDTH));
            fact_set_number(facts, FACT_PCIE_AER_CORRECTED, 0);
            fact_set_number(facts, FACT_PCIE_AER_UNCORRECTED, 0);
            fact_set_number(facts, FACT_NUMA_NODE, card->socket);
            fact_set(facts, FACT_LOCAL_CPUS, cpus_of(card->socket));
            fact_set(facts, FACT_PCIE_PATH, card_pcie_path(card, false));
            plant_facts(card, facts);
        }
    refuse_unless_live(report, PROBE_NONE);
    return report_to_json(report);
}

/* Returns the node's position. */
static int add_node(json_t *nodes, const char *kind, int parent, json_t *members)
{
    member_set_text(members, "kind", kind);
    member_set_number(members, "parent", parent >= 0 ? parent : NAN);
    json_array_append_new(nodes, members);
    return (int)json_array_size(nodes) - 1;
}

/* The node below which a device of this socket hangs: its switch, or a host bridge of its own. */
static int parent_node(json_t *nodes, json_t *placed, int socket, const char *name)
{
    if (!name)
        return add_node(nodes, "host-bridge", 2 * socket + 1, json_object());
    if (!member_known(placed, name)) {
        const json_t *bridge = machine_switch(name);
        int parent = parent_node(nodes, placed, socket, member_text(bridge, "parent"));
        member_set_number(placed, name,
                          add_node(nodes, "switch", parent,
                                   json_pack("{sosf}", "bus_id", switch_bus_id(name), "rate",
                                             switch_uplink_rate(bridge))));
    }
    return member_int(placed, name, 0);
}

json_t *answer_topology(Call *call)
{
    if (member_known(call->arguments, "xml"))
        trouble_set(call->trouble, INCIDENT_UNAVAILABLE, NULL, "The simulator reads no exports.");
    if (fails_at(call, machine()->spec, "topology"))
        return NULL;
    json_t *nodes = json_array();
    for (int socket = 0; socket < socket_count(); socket++) {
        json_auto_t *members = json_pack("{siso}", "number", socket, "cpus", cpus_of(socket));
        add_node(nodes, "numa", add_node(nodes, "socket", -1, json_copy(members)),
                 json_copy(members));
    }
    json_auto_t *placed = json_object();
    for (int i = 0; i < machine()->count; i++) {
        const SimCard *card = &machine()->cards[i];
        if (!text_equal(member_text(card->spec, "missing"), "absent"))
            add_node(nodes, "gpu", parent_node(nodes, placed, card->socket, card->bridge),
                     json_pack("{sssssf}", "bus_id", card->bus_id, "vendor",
                               fact_text(card->rated, FACT_VENDOR), "rate",
                               pcie_rate(card_trained_link(card))));
    }
    return json_pack("{sss{sssisi}so}", "source", "live", "cpu", "vendor", "GenuineIntel", "family",
                     6, "model", SKYLAKE, "nodes", nodes);
}
