#include "render/view/topology.h"

#include "model/numbering.h"

char *topology_node_title(const json_t *node)
{
    static const char *const titles[][2] = {
        {"socket", "Socket"},      {"numa", "NUMA node"}, {"host-bridge", "Host bridge"},
        {"switch", "PCIe switch"}, {"gpu", "GPU"},        {"nic", "NIC"},
        {"nvswitch", "NVSwitch"},
    };
    const char *title = "";
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (text_equal(member_text(node, "kind"), titles[i][0]))
            title = titles[i][1];
    int number = member_int(node, "device", member_int(node, "number", -1));
    return number < 0 ? text_copy(title) : text_format("%s %d", title, number);
}

char *topology_gpus(const json_t *list)
{
    AUTO_INDICES Indices gpus = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        LIST_ADD(gpus, (int)json_integer_value(json_array_get(list, i)));
    return indices_describe(&gpus);
}

static const json_t *cell_of(const json_t *paths, const char *matrix, size_t row, size_t column)
{
    return json_array_get(json_array_get(json_object_get(paths, matrix), row), column);
}

PathCell topology_path(const json_t *paths, size_t row, size_t column)
{
    const char *class = json_string_value(cell_of(paths, "classes", row, column));
    return (PathCell){class ? class : "?",
                      value_to_number(cell_of(paths, "bandwidth", row, column))};
}

char *topology_legend(const json_t *paths)
{
    static const char *const legend[][2] = {
        {"NV", "NV#: # NVLinks"},           {"XGMI", "XGMI: AMD's link between GPUs"},
        {"PIX", "PIX: one PCIe switch"},    {"PXB", "PXB: several switches"},
        {"PHB", "PHB: one host bridge"},    {"NODE", "NODE: two host bridges"},
        {"SYS", "SYS: between NUMA nodes"}, {"?", "?: not known"},
    };
    size_t count = json_array_size(json_object_get(paths, "devices"));
    AUTO_STRINGS Strings used = {0};
    for (size_t i = 0; i < COUNT_OF(legend); i++)
        for (size_t row = 0; row < count; row++)
            for (size_t column = row + 1; column < count; column++)
                if (text_starts_with(topology_path(paths, row, column).class, legend[i][0]))
                    strings_add_once(&used, legend[i][1]);
    return strings_join(&used, "; ");
}

char *ring_order_in_words(const json_t *ring)
{
    const json_t *order = json_object_get(ring, "order");
    Text text = {0};
    for (size_t i = 0; i < json_array_size(order); i++)
        text_add(&text, i ? " > %.0f" : "%.0f", value_to_number(json_array_get(order, i)));
    return text_take(&text);
}

char *ring_cost_in_words(const json_t *ring)
{
    int passes = member_int(ring, "cpu_hops", 0),
        crossings = member_int(ring, "socket_crossings", 0);
    return text_format("about %s GB/s of bus bandwidth, with %d %s through a CPU and %d socket %s",
                       text_figure(member_number(ring, "bus_bandwidth")).text, passes,
                       passes == 1 ? "pass" : "passes", crossings,
                       crossings == 1 ? "crossing" : "crossings");
}

static char *limit_in_words(const json_t *hop)
{
    Text line = {0};
    text_add(&line, "GPU %d to GPU %d (%s): %s", member_int(hop, "from", 0),
             member_int(hop, "to", 0), member_text(hop, "class"), member_text(hop, "link"));
    if (member_int(hop, "hops_sharing", 1) > 1)
        text_add(&line, ", which %d hops share", member_int(hop, "hops_sharing", 1));
    text_add(&line, ".");
    return text_take(&line);
}

static RingTerm cost_term(const char *name, const json_t *ring)
{
    AUTO_FREE char *cost = ring_cost_in_words(ring);
    return (RingTerm){name, text_format("%s.", cost)};
}

RingTerms ring_terms(const json_t *ring)
{
    RingTerms terms = {0};
    if (!member_known(ring, "bus_bandwidth"))
        return terms;
    LIST_ADD(terms, (RingTerm){"order", ring_order_in_words(ring)});
    LIST_ADD(terms, cost_term("all-reduce", ring));
    if (member_known(ring, "limiting_hop"))
        LIST_ADD(terms, (RingTerm){"limit", limit_in_words(json_object_get(ring, "limiting_hop"))});
    if (member_known(ring, "mesh_bandwidth"))
        LIST_ADD(terms,
                 (RingTerm){"NCCL",
                            text_format("runs several rings over the mesh, for up to %s GB/s.",
                                        text_figure(member_number(ring, "mesh_bandwidth")).text)});
    if (member_known(ring, "index_order"))
        LIST_ADD(terms, cost_term("by index", json_object_get(ring, "index_order")));
    if (!member_is_true(ring, "exact"))
        LIST_ADD(
            terms,
            (RingTerm){
                "search",
                text_copy(
                    "not exact: there are too many rings to try, so a better one may exist.")});
    return terms;
}

Strings topology_bindings(const json_t *plan)
{
    const json_t *affinity = json_object_get(plan, "affinity"), *entry;
    AUTO_FREE Indices *gpus = alloc_zeroed(json_array_size(affinity) + 1, sizeof *gpus);
    json_auto_t *commands = json_object();
    size_t position;
    json_array_foreach(affinity, position, entry) {
        if (!member_text(entry, "cpus"))
            continue;
        AUTO_TEXT Text command = {0};
        text_add(&command, "numactl -C %s", member_text(entry, "cpus"));
        if (member_known(entry, "numa_node"))
            text_add(&command, " -m %d", member_int(entry, "numa_node", 0));
        Indices *alike = &gpus[number_for(commands, command.data)];
        LIST_ADD(*alike, member_int(entry, "device", 0));
    }
    Strings lines = {0};
    const char *command;
    json_object_foreach(commands, command, entry) {
        AUTO_INDICES Indices alike = gpus[lines.count];
        AUTO_FREE char *who = indices_describe(&alike);
        LIST_ADD(lines, text_format("%s: %s", who, command));
    }
    return lines;
}

Strings topology_assumptions(const json_t *plan)
{
    const json_t *list = json_object_get(plan, "assumptions");
    Strings sentences = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        strings_add(&sentences, json_string_value(json_array_get(list, i)));
    return sentences;
}
