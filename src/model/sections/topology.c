#include "model/sections/topology.h"

#include "model/fields.h"

static const FieldRow node_fields[] = {
    FIELD(RecordedNode, kind, "kind"),
    FIELD(RecordedNode, rate, "rate"),
    FIELD(RecordedNode, bus_id, "bus_id"),
    FIELD(RecordedNode, name, "name"),
    FIELD(RecordedNode, cpus, "cpus"),
    FIELD_OR(RecordedNode, parent, "parent", -1),
    FIELD_OR(RecordedNode, number, "number", -1),
    {0},
};

static const FieldRow link_fields[] = {
    FIELD(RecordedLink, kind, "kind"),
    FIELD(RecordedLink, rate, "rate"),
    FIELD_OR(RecordedLink, from, "from", -1),
    FIELD_OR(RecordedLink, to, "to", -1),
    {0},
};

static const FieldRow cpu_fields[] = {
    FIELD(RecordedCpu, vendor, "vendor"),
    FIELD_OR(RecordedCpu, family, "family", -1),
    FIELD_OR(RecordedCpu, model, "model", -1),
    {0},
};

static const FieldRow graph_fields[] = {
    FIELD(RecordedGraph, source, "source"),
    OBJECT_FIELD(RecordedGraph, cpu, "cpu", cpu_fields),
    LIST_FIELD(RecordedGraph, nodes, "nodes", node_fields),
    LIST_FIELD(RecordedGraph, links, "links", link_fields),
    {0},
};

static const FieldRow row_fields[] = {
    LIST_FIELD(RecordedRow, classes, NULL, text_item_fields),
    {0},
};

static const FieldRow nic_fields[] = {
    FIELD(RecordedRow, name, "name"),
    LIST_FIELD(RecordedRow, classes, "classes", text_item_fields),
    {0},
};

static const FieldRow matrix_fields[] = {
    LIST_FIELD(RecordedMatrix, devices, "devices", index_item_fields),
    LIST_FIELD(RecordedMatrix, rows, "classes", row_fields),
    LIST_FIELD(RecordedMatrix, nics, "nics", nic_fields),
    {0},
};

static const FieldRow gap_fields[] = {
    FIELD(TopologyGaps, graph, "graph"),
    {0},
};

static const FieldRow topology_fields[] = {
    OBJECT_FIELD(RecordedTopology, graph, "graph", graph_fields),
    OBJECT_FIELD(RecordedTopology, matrix, "matrix", matrix_fields),
    OBJECT_FIELD(RecordedTopology, unknown, FACT_REASONS, gap_fields),
    LIST_FIELD(RecordedTopology, chosen, "chosen", index_item_fields),
    FIELD(RecordedTopology, pick, "pick"),
    {0},
};

RecordedTopology topology_of(const Report *report)
{
    const json_t *section = json_object_get(report->sections, TOPOLOGY_SECTION);
    RecordedTopology topology = {.recorded = json_is_object(section)};
    fields_read(topology_fields, section, &topology);
    return topology;
}

void topology_clear(RecordedTopology *topology)
{
    fields_clear(topology_fields, topology);
}

void topology_drop_plan(Report *report)
{
    static const char *const planned[] = {"tree",     "paths",       "uplinks",
                                          "affinity", "assumptions", "ring"};
    json_t *section = json_object_get(report->sections, TOPOLOGY_SECTION);
    for (size_t i = 0; i < COUNT_OF(planned); i++)
        json_object_del(section, planned[i]);
}
