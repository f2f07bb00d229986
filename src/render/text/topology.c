/* The topology: in full for `gpuwhy topo`, and its ring alone elsewhere. */
#include "render/render.h"
#include "render/text/tree.h"

#define COLUMNS_PER_BLOCK 8
#define MAX_GPUS_IN_GRID 32

static const char *const legend[][2] = {
    {"NV", "NV#: # NVLinks"},           {"XGMI", "XGMI: AMD's link between GPUs"},
    {"PIX", "PIX: one PCIe switch"},    {"PXB", "PXB: several switches"},
    {"PHB", "PHB: one host bridge"},    {"NODE", "NODE: two host bridges"},
    {"SYS", "SYS: between NUMA nodes"}, {"?", "?: not known"},
};

static void add_heading(Page *page, const char *heading)
{
    page_gap(page);
    page_styled_paragraph(page, STYLE_BOLD, "", heading);
}

static const json_t *cell_of(const json_t *paths, const char *matrix, size_t row, size_t column)
{
    return json_array_get(json_array_get(json_object_get(paths, matrix), row), column);
}

/* "NV12 264" */
static char *describe_path(const json_t *paths, size_t row, size_t column)
{
    const char *class = json_string_value(cell_of(paths, "classes", row, column));
    double bandwidth = value_to_number(cell_of(paths, "bandwidth", row, column));
    if (!known(bandwidth))
        return text_copy(class ? class : "?");
    return text_format("%s %.*f", class ? class : "?", bandwidth < 9.95, bandwidth);
}

static void add_grid(Page *page, const json_t *paths, size_t first, size_t count)
{
    const json_t *gpus = json_object_get(paths, "devices");
    size_t end = first + COLUMNS_PER_BLOCK < count ? first + COLUMNS_PER_BLOCK : count;
    page_add(page, "%6s", "GPU");
    for (size_t column = first; column < end; column++)
        page_add(page, " %8.0f", value_to_number(json_array_get(gpus, column)));
    for (size_t row = 0; row < count; row++) {
        page_add(page, "\n%6.0f", value_to_number(json_array_get(gpus, row)));
        for (size_t column = first; column < end; column++) {
            AUTO_FREE char *cell = describe_path(paths, row, column);
            page_add(page, " %8s", row == column ? "-" : cell);
        }
    }
    page_add(page, "\n");
}

static void add_legend(Page *page, const Strings *kinds)
{
    AUTO_STRINGS Strings used = {0};
    for (size_t i = 0; i < COUNT_OF(legend); i++)
        FOR_EACH(kind, *kinds)
            if (text_starts_with(kind, legend[i][0]))
                strings_add_once(&used, legend[i][1]);
    AUTO_FREE char *line = strings_join(&used, "; ");
    page_styled_paragraph(page, STYLE_DIM, "  ", line);
}

static void add_paths(Page *page, const json_t *paths)
{
    size_t count = json_array_size(json_object_get(paths, "devices"));
    AUTO_STRINGS Strings kinds = {0};
    for (size_t row = 0; row < count; row++)
        for (size_t column = row + 1; column < count; column++) {
            AUTO_FREE char *kind = describe_path(paths, row, column);
            strings_add_once(&kinds, kind);
        }
    if (kinds.count == 0)
        return;
    add_heading(page, "Paths, and the GB/s to expect one way");
    AUTO_FREE char *all = strings_join(&kinds, ", ");
    if (kinds.count == 1)
        page_paragraph(page, "  ", "Every pair: %s", all);
    else if (count > MAX_GPUS_IN_GRID)
        page_paragraph(page, "  ", "%s (--json gives each pair's)", all);
    else
        for (size_t first = 0; first < count; first += COLUMNS_PER_BLOCK)
            add_grid(page, paths, first, count);
    add_legend(page, &kinds);
}

static bool same_cpus(const json_t *a, const json_t *b)
{
    return text_equal(member_text(a, "cpus"), member_text(b, "cpus")) &&
           member_int(a, "numa_node", -1) == member_int(b, "numa_node", -1);
}

static void add_affinity(Page *page, const json_t *affinity)
{
    size_t count = json_array_size(affinity);
    AUTO_FREE bool *shown = alloc_zeroed(count + 1, sizeof *shown);
    bool any = false;
    for (size_t first = 0; first < count; first++) {
        const json_t *entry = json_array_get(affinity, first);
        if (shown[first] || !member_text(entry, "cpus"))
            continue;
        AUTO_INDICES Indices gpus = {0};
        for (size_t other = first; other < count; other++)
            if (same_cpus(entry, json_array_get(affinity, other))) {
                shown[other] = true;
                LIST_ADD(gpus, member_int(json_array_get(affinity, other), "device", 0));
            }
        if (!any)
            add_heading(page, "CPUs to bind to");
        any = true;
        AUTO_FREE char *who = indices_describe(&gpus);
        AUTO_TEXT Text line = {0};
        text_add(&line, "%s: numactl -C %s", who, member_text(entry, "cpus"));
        if (member_known(entry, "numa_node"))
            text_add(&line, " -m %d", member_int(entry, "numa_node", 0));
        page_paragraph(page, "  ", "%s", text_view(&line));
    }
}

static char *describe_order(const json_t *ring)
{
    const json_t *order = json_object_get(ring, "order");
    Text text = {0};
    for (size_t i = 0; i < json_array_size(order); i++)
        text_add(&text, i ? " > %.0f" : "%.0f", value_to_number(json_array_get(order, i)));
    return text_take(&text);
}

static char *describe_cost(const json_t *ring)
{
    int passes = member_int(ring, "cpu_hops", 0),
        crossings = member_int(ring, "socket_crossings", 0);
    return text_format("about %s GB/s of bus bandwidth, with %d %s through a CPU and %d socket %s",
                       text_figure(member_number(ring, "bus_bandwidth")).text, passes,
                       passes == 1 ? "pass" : "passes", crossings,
                       crossings == 1 ? "crossing" : "crossings");
}

static void add_limit(Page *page, const json_t *hop)
{
    if (!member_text(hop, "class") || !member_text(hop, "link"))
        return;
    AUTO_TEXT Text line = {0};
    text_add(&line, "GPU %d to GPU %d (%s): %s", member_int(hop, "from", 0),
             member_int(hop, "to", 0), member_text(hop, "class"), member_text(hop, "link"));
    if (member_int(hop, "hops_sharing", 1) > 1)
        text_add(&line, ", which %d hops share", member_int(hop, "hops_sharing", 1));
    page_paragraph(page, "  limit       ", "%s.", text_view(&line));
}

static void add_ring(Page *page, const json_t *ring)
{
    AUTO_FREE char *order = describe_order(ring), *cost = describe_cost(ring);
    add_heading(page, "Ring");
    page_paragraph(page, "  order       ", "%s", order);
    page_paragraph(page, "  all-reduce  ", "%s.", cost);
    add_limit(page, json_object_get(ring, "limiting_hop"));
    if (member_known(ring, "mesh_bandwidth"))
        page_paragraph(page, "  NCCL        ",
                       "runs several rings over the mesh, for up to %s GB/s.",
                       text_figure(member_number(ring, "mesh_bandwidth")).text);
    if (member_known(ring, "index_order")) {
        AUTO_FREE char *plain = describe_cost(json_object_get(ring, "index_order"));
        page_paragraph(page, "  by index    ", "%s.", plain);
    }
    if (!member_is_true(ring, "exact"))
        page_paragraph(page, "  search      ",
                       "not exact: there are too many rings to try, so a better one may exist.");
}

static void add_use(Page *page, const json_t *ring)
{
    if (!member_text(ring, "environment"))
        return;
    add_heading(page, json_array_size(json_object_get(ring, "order")) > 1
                          ? "To give a program these GPUs in this order"
                          : "To give a program this GPU");
    /* Never wrapped, so that it can be copied. */
    page_add(page, "  %s\n", member_text(ring, "environment"));
    AUTO_FREE char *busy = describe_gpu_list(json_object_get(ring, "in_use"));
    if (*busy)
        page_paragraph(page, "  ", "Left out as already in use: %s.", busy);
}

static void add_in_full(Page *page, const json_t *topology, const json_t *ring)
{
    if (json_array_size(json_object_get(topology, "tree")) > 0) {
        add_heading(page, "Tree, with the rate of each link to the part above");
        text_tree(page, topology);
    }
    add_paths(page, json_object_get(topology, "paths"));
    add_affinity(page, json_object_get(topology, "affinity"));
    if (member_known(ring, "bus_bandwidth"))
        add_ring(page, ring);
    add_use(page, ring);
    size_t position;
    const json_t *sentence;
    json_array_foreach(json_object_get(topology, "assumptions"), position, sentence) {
        if (position == 0)
            add_heading(page, "Assumed");
        if (json_is_string(sentence))
            page_paragraph(page, "  ", "%s", json_string_value(sentence));
    }
}

void text_topology(Page *page, const Report *report)
{
    const json_t *topology = report->diagnosis.plan;
    const json_t *ring = json_object_get(topology, "ring");
    if (text_equal(report->command, "topo")) {
        add_in_full(page, topology, ring);
    } else if (member_known(ring, "bus_bandwidth")) {
        AUTO_FREE char *order = describe_order(ring), *cost = describe_cost(ring);
        page_gap(page);
        page_paragraph(page, "", "The best ring%s, %s, should give %s%s. `gpuwhy topo` draws it.",
                       member_is_true(ring, "exact") ? "" : " found", order, cost,
                       member_is_true(ring, "assumed") ? " (a rate is assumed)" : "");
    }
}
