/* The tree that a matrix implies. Its classes nest: devices on one switch (PIX) lie under one tree
 * of switches (PXB), under one host bridge (PHB), in one NUMA node (NODE). */
#include "hardware/links/build.h"
#include "hardware/links/matrix.h"

enum { LEVEL_COUNT = PATH_NODE - PATH_PIX + 1, NUMA_LEVEL = LEVEL_COUNT - 1 };

/* The members are the matrix's columns. At each level a group is named by its first member. */
typedef struct {
    size_t leader[LEVEL_COUNT];
    size_t size[LEVEL_COUNT]; /* of the group that this member leads */
    int node[LEVEL_COUNT];    /* likewise; 0 until it is made */
} MatrixColumn;

static size_t leader_of(MatrixColumn *members, size_t level, size_t member)
{
    while (members[member].leader[level] != member)
        member = members[member].leader[level] =
            members[members[member].leader[level]].leader[level];
    return member;
}

static void unite(MatrixColumn *members, size_t level, size_t a, size_t b)
{
    a = leader_of(members, level, a);
    b = leader_of(members, level, b);
    members[a > b ? a : b].leader[level] = a > b ? b : a;
}

static bool known_apart(const PathMatrix *matrix, size_t a, size_t b)
{
    const Facts *one = matrix->gpus.items[a]->facts, *other = matrix->gpus.items[b]->facts;
    if (matrix_cell(matrix, a, b).class == PATH_SYS)
        return true;
    int node = fact_int(one, FACT_NUMA_NODE, -1), other_node = fact_int(other, FACT_NUMA_NODE, -1);
    if (node >= 0 && other_node >= 0)
        return node != other_node;
    const char *cpus = fact_text(one, FACT_LOCAL_CPUS);
    const char *other_cpus = fact_text(other, FACT_LOCAL_CPUS);
    return cpus && other_cpus && !text_equal(cpus, other_cpus);
}

/* "NV2" hides how a pair's PCIe links meet, so GPUs share a NUMA node unless something says not. */
static void unite_across_nvlinks(const PathMatrix *matrix, MatrixColumn *members)
{
    size_t count = matrix->gpus.count;
    for (size_t group = 1; group < count; group++) {
        if (leader_of(members, NUMA_LEVEL, group) != group)
            continue;
        AUTO_FREE bool *apart = alloc_zeroed(count, sizeof *apart);
        for (size_t inside = group; inside < count; inside++)
            if (leader_of(members, NUMA_LEVEL, inside) == group)
                for (size_t other = 0; other < count; other++) {
                    bool *verdict = &apart[leader_of(members, NUMA_LEVEL, other)];
                    *verdict = *verdict || known_apart(matrix, inside, other);
                }
        for (size_t earlier = 0; earlier < group; earlier++)
            if (leader_of(members, NUMA_LEVEL, earlier) == earlier && !apart[earlier]) {
                unite(members, NUMA_LEVEL, earlier, group);
                break;
            }
    }
}

static MatrixColumn *group_members(const PathMatrix *matrix, size_t count)
{
    MatrixColumn *members = alloc_zeroed(count + 1, sizeof *members);
    for (size_t member = 0; member < count; member++)
        for (size_t level = 0; level < LEVEL_COUNT; level++)
            members[member].leader[level] = member;
    for (size_t row = 0; row < matrix->gpus.count; row++)
        for (size_t column = row + 1; column < count; column++) {
            int class = matrix_cell(matrix, row, column).class;
            for (int level = class - PATH_PIX; level >= 0 && level < LEVEL_COUNT; level++)
                unite(members, (size_t)level, row, column);
        }
    unite_across_nvlinks(matrix, members);
    for (size_t member = 0; member < count; member++)
        for (size_t level = 0; level < LEVEL_COUNT; level++)
            members[leader_of(members, level, member)].size[level]++;
    return members;
}

/* Makes the nodes above a member that are not there yet, and returns the lowest. */
static int parent_for(Graph *graph, MatrixColumn *members, size_t member)
{
    static const NodeKind kinds[] = {NODE_SWITCH, NODE_SWITCH, NODE_HOST_BRIDGE, NODE_NUMA};
    size_t on_switch = members[leader_of(members, 0, member)].size[0];
    size_t under_switches = members[leader_of(members, 1, member)].size[1];
    const bool exists[] = {under_switches > 1, under_switches > on_switch, true, true};
    int parent = MACHINE_NODE;
    for (size_t level = LEVEL_COUNT; level-- > 0;) {
        int *node = &members[leader_of(members, level, member)].node[level];
        if (exists[level] && !*node)
            *node = graph_add_node(graph, kinds[level], parent, NAN);
        parent = exists[level] ? *node : parent;
    }
    return parent;
}

static bool says_nothing_of(const PathMatrix *matrix, size_t row)
{
    for (size_t column = 0; column < matrix->gpus.count; column++)
        if (matrix_cell(matrix, row, column).class > PATH_SAME_CARD)
            return false;
    return matrix->gpus.count > 1;
}

void matrix_add_tree(Graph *graph, const PathMatrix *matrix)
{
    size_t gpus = matrix->gpus.count, count = gpus + matrix->nics.count;
    AUTO_FREE MatrixColumn *members = group_members(matrix, count);
    for (size_t member = 0; member < gpus; member++) {
        if (says_nothing_of(matrix, member))
            continue;
        const Device *device = matrix->gpus.items[member];
        int node = graph_add_node(graph, NODE_GPU, parent_for(graph, members, member), NAN);
        graph->nodes.items[node].bus_id = device->bus_id;
        graph_place(graph, device->index, node);
        Node *numa = &graph->nodes.items[graph_cpu_of(graph, node)];
        if (numa->number < 0)
            numa->number = fact_int(device->facts, FACT_NUMA_NODE, -1);
        if (!numa->cpus)
            numa->cpus = fact_text(device->facts, FACT_LOCAL_CPUS);
    }
    for (size_t member = gpus; member < count; member++) {
        /* Nothing says which of the NICs that are far from every GPU belong together. */
        bool near = leader_of(members, NUMA_LEVEL, member) < gpus;
        int parent = near ? parent_for(graph, members, member) : MACHINE_NODE;
        int node = graph_add_node(graph, NODE_NIC, parent, NAN);
        graph->nodes.items[node].name = matrix->nics.items[member - gpus];
        graph->nodes.items[node].unplaced = !near;
    }
}

void matrix_add_links(Graph *graph, const PathMatrix *matrix)
{
    for (size_t row = 0; row < matrix->gpus.count; row++) {
        int node = graph_node_of(graph, matrix->gpus.items[row]->index), to_switches = 0;
        for (size_t column = 0; column < matrix->gpus.count && node != NO_NODE; column++) {
            MatrixCell cell = matrix_cell(matrix, row, column);
            int peer = graph_node_of(graph, matrix->gpus.items[column]->index);
            if (cell.to_switches && cell.nvlinks > to_switches)
                to_switches = cell.nvlinks;
            if (!cell.to_switches && cell.nvlinks > 0 && column > row && peer != NO_NODE)
                graph_join(graph, LINK_NVLINK, node, peer, cell.nvlinks, NAN);
        }
        if (to_switches > 0)
            graph_join(graph, LINK_NVLINK, node, graph_fabric(graph), to_switches, NAN);
    }
}
