/* The topology: its drawings, the ring in words, and the paths. */
#include "render/view/topology.h"

#include "render/html/draw.h"
#include "render/html/ring.h"
#include "render/html/sections.h"

#include <stdlib.h>

static void add_terms(Text *html, const json_t *plan)
{
    const json_t *ring = json_object_get(plan, "ring");
    Text list = {0};
    RingTerms terms = ring_terms(ring);
    FOR_EACH(term, terms) {
        html_add(&list, "<dt>%s%s</dt><dd>%s</dd>\n", term_position ? "" : "ring ", term.name,
                 term.text);
        free(term.text);
    }
    free(terms.items);
    AUTO_STRINGS Strings bindings = topology_bindings(plan);
    FOR_EACH(binding, bindings)
        html_add(&list, "<dt>%s</dt><dd><code>%s</code></dd>\n",
                 binding_position ? "" : "CPUs to bind to", binding);
    if (member_text(ring, "environment"))
        html_add(&list, "<dt>to use the ring</dt><dd><code>%s</code></dd>\n",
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
        LIST_ADD(map.labels, value_in_words(json_array_get(gpus, row)));
        for (size_t column = 0; column < count; column++) {
            PathCell path = topology_path(paths, row, column);
            values[row * count + column] = path.bandwidth;
            notes[row * count + column] = row == column ? NULL : path.class;
        }
    }
    size_t before = html->length;
    html_heat_map(html, &map);
    strings_clear(&map.labels);
    AUTO_FREE char *legend = topology_legend(paths);
    if (html->length > before)
        html_add(html, "<p class=aside>%s</p>\n", legend);
}

void html_topology(Text *html, const Report *report)
{
    const json_t *topology = report->diagnosis.plan;
    if (json_array_size(json_object_get(topology, "tree")) == 0)
        return;
    add_terms(html, topology);
    const json_t *paths = json_object_get(topology, "paths");
    bool wide = json_array_size(json_object_get(paths, "devices")) > NARROW_HEAT_ROWS;
    Text beside = {0}, below = {0};
    html_add(html, "<div class=charts>");
    html_tree(html, topology);
    html_ring(&beside, topology);
    add_paths(wide ? &below : &beside, paths);
    html_wrap(html, "<div class=stack>", &beside, "</div>");
    html_add(html, "</div>\n");
    html_wrap(html, "", &below, "");

    Text assumed = {0};
    AUTO_STRINGS Strings sentences = topology_assumptions(topology);
    html_paragraphs(&assumed, &sentences);
    html_part(html, "Assumed", &assumed);
}
