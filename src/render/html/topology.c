/* The topology: its drawings, the ring in words, and the paths. */
#include "render/html/ring.h"
#include "render/html/sections.h"
#include "render/html/table.h"

#include <stdlib.h>

static void add_cost(Text *html, const char *term, const json_t *ring)
{
    if (!member_known(ring, "bus_bandwidth"))
        return;
    AUTO_FREE char *order = value_in_words(json_object_get(ring, "order"));
    html_add(html,
             "<dt>%s</dt><dd>GPUs %s: about <b>%s GB/s</b> of bus bandwidth. Passes through a CPU: "
             "%d; socket crossings: %d.</dd>\n",
             term, order, text_figure(member_number(ring, "bus_bandwidth")).text,
             member_int(ring, "cpu_hops", 0), member_int(ring, "socket_crossings", 0));
}

static void add_ring_facts(Text *html, const json_t *ring)
{
    const json_t *hop = json_object_get(ring, "limiting_hop");
    Text list = {0};
    add_cost(&list, member_is_true(ring, "exact") ? "Best ring" : "Best ring found", ring);
    if (member_text(hop, "link")) {
        html_add(&list, "<dt>Limited by</dt><dd>GPU %d to GPU %d (%s): %s",
                 member_int(hop, "from", 0), member_int(hop, "to", 0), member_text(hop, "class"),
                 member_text(hop, "link"));
        if (member_int(hop, "hops_sharing", 1) > 1)
            html_add(&list, ", which %d hops share", member_int(hop, "hops_sharing", 1));
        html_add(&list, ".</dd>\n");
    }
    add_cost(&list, "In index order", json_object_get(ring, "index_order"));
    if (member_known(ring, "mesh_bandwidth"))
        html_add(&list,
                 "<dt>NCCL</dt><dd>Runs several rings over the mesh, for up to %s GB/s.</dd>\n",
                 text_figure(member_number(ring, "mesh_bandwidth")).text);
    if (member_text(ring, "environment"))
        html_add(&list, "<dt>To use it</dt><dd><code>%s</code></dd>\n",
                 member_text(ring, "environment"));
    html_wrap(html, "<dl>", &list, "</dl>");
}

static void add_paths(Text *html, const json_t *paths)
{
    const json_t *gpus = json_object_get(paths, "devices");
    size_t count = json_array_size(gpus);
    if (count < 2 || count > REPORT_MAX_DEVICES)
        return;
    AUTO_FREE double *values = alloc_zeroed(count * count, sizeof *values);
    AUTO_FREE const char **notes = alloc_zeroed(count * count, sizeof *notes);
    HeatMap map = {"Paths, and the GB/s to expect one way", "GPU", {0}, values, notes};
    for (size_t row = 0; row < count; row++) {
        const json_t *rates = json_array_get(json_object_get(paths, "bandwidth"), row);
        const json_t *classes = json_array_get(json_object_get(paths, "classes"), row);
        LIST_ADD(map.labels, value_in_words(json_array_get(gpus, row)));
        for (size_t column = 0; column < count; column++) {
            values[row * count + column] = value_to_number(json_array_get(rates, column));
            if (row != column)
                notes[row * count + column] = json_string_value(json_array_get(classes, column));
        }
    }
    size_t before = html->length;
    html_heat_map(html, &map);
    strings_clear(&map.labels);
    if (html->length > before)
        html_add(html,
                 "<p class=aside>NV#: that many NVLinks. XGMI: AMD's link. PIX: one PCIe switch. "
                 "PXB: several. PHB: one host bridge. NODE: two. SYS: between NUMA nodes.</p>\n");
}

void html_topology(Text *html, const Report *report)
{
    static const Column affinity[] = {
        {"device", "GPU", CELL_WHOLE},
        {"cpus", "CPUs to bind to", CELL_NAME},
        {"numa_node", "NUMA node", CELL_WHOLE},
        {0},
    };
    const json_t *topology = report->diagnosis.plan;
    if (json_array_size(json_object_get(topology, "tree")) == 0)
        return;
    add_ring_facts(html, json_object_get(topology, "ring"));
    const json_t *paths = json_object_get(topology, "paths");
    bool wide = json_array_size(json_object_get(paths, "devices")) > NARROW_HEAT_ROWS;
    Text beside = {0}, below = {0};
    html_add(html, "<div class=charts>");
    html_tree(html, topology);
    html_ring(&beside, topology);
    add_paths(wide ? &below : &beside, paths);
    const json_t *cpus = json_object_get(topology, "affinity");
    if (member_known(json_array_get(cpus, 0), "cpus"))
        html_table(&beside, affinity, cpus);
    html_wrap(html, "<div class=stack>", &beside, "</div>");
    html_add(html, "</div>\n");
    html_wrap(html, "", &below, "");

    Text assumed = {0};
    const json_t *sentences = json_object_get(topology, "assumptions");
    for (size_t i = 0; i < json_array_size(sentences); i++)
        html_add(&assumed, "<p>%s</p>\n", json_string_value(json_array_get(sentences, i)));
    html_part(html, "Assumed", &assumed);
}
