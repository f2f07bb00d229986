/* The topology: in full where it is the goal, and its ring alone elsewhere. */
#include "render/view/topology.h"

#include "render/render.h"
#include "render/text/draw.h"
#include "render/text/tree.h"

#include <stdlib.h>

#define MAX_GPUS_IN_GRID 32

/* "NV12 264" */
static char *describe_path(const json_t *paths, size_t row, size_t column)
{
    PathCell path = topology_path(paths, row, column);
    if (!known(path.bandwidth))
        return text_copy(path.class);
    return text_format("%s %.*f", path.class, path.bandwidth < 9.95, path.bandwidth);
}

static void add_grid(Page *page, const json_t *paths, size_t count)
{
    AUTO_TABLE Table table = {0};
    table_add_column(&table, (TableColumn){"GPU", CELL_WHOLE, .width = 4});
    for (size_t row = 0; row < count; row++) {
        table_add_row(&table);
        const char *gpu = table_put_number(&table, member_number_at(paths, "devices", row))->text;
        table_add_column(&table, (TableColumn){gpu, CELL_FIGURE, .width = 8});
        for (size_t column = 0; column < count; column++)
            table_put_text(&table, NULL)->text =
                row == column ? NULL : describe_path(paths, row, column);
    }
    page_table(page, &table, 2);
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
    page_heading(page, "Paths, and the GB/s to expect one way");
    AUTO_FREE char *all = strings_join(&kinds, ", ");
    if (kinds.count == 1)
        page_paragraph(page, "  ", "Every pair: %s", all);
    else if (count > MAX_GPUS_IN_GRID)
        page_paragraph(page, "  ", "%s (--json gives each pair's)", all);
    else
        add_grid(page, paths, count);
    AUTO_FREE char *legend = topology_legend(paths);
    page_styled_paragraph(page, STYLE_DIM, "  ", legend);
}

static void add_ring(Page *page, const json_t *ring)
{
    RingTerms terms = ring_terms(ring);
    if (terms.count > 0)
        page_heading(page, "Ring");
    FOR_EACH(term, terms) {
        AUTO_FREE char *lead = text_format("  %-12s", term.name);
        page_paragraph(page, lead, "%s", term.text);
        free(term.text);
    }
    free(terms.items);
}

static void add_use(Page *page, const json_t *ring)
{
    if (!member_text(ring, "environment"))
        return;
    page_heading(page, json_array_size(json_object_get(ring, "order")) > 1
                           ? "To give a program these GPUs in this order"
                           : "To give a program this GPU");
    /* Never wrapped, so that it can be copied. */
    page_add(page, "  %s\n", member_text(ring, "environment"));
    AUTO_FREE char *busy = topology_gpus(json_object_get(ring, "in_use"));
    if (*busy)
        page_paragraph(page, "  ", "Left out as already in use: %s.", busy);
}

static void add_in_full(Page *page, const json_t *plan, const json_t *ring)
{
    if (json_array_size(json_object_get(plan, "tree")) > 0) {
        page_heading(page, "Tree, with the rate of each link to the part above");
        text_tree(page, plan);
    }
    add_paths(page, json_object_get(plan, "paths"));
    AUTO_STRINGS Strings bindings = topology_bindings(plan), assumed = topology_assumptions(plan);
    if (bindings.count > 0)
        page_heading(page, "CPUs to bind to");
    /* Never wrapped, so that they can be copied. */
    FOR_EACH(binding, bindings)
        page_add(page, "  %s\n", binding);
    add_ring(page, ring);
    add_use(page, ring);
    if (assumed.count > 0)
        page_heading(page, "Assumed");
    page_sentences(page, "  ", &assumed);
}

void text_topology(Page *page, const Report *report)
{
    const json_t *topology = report->diagnosis.plan;
    const json_t *ring = json_object_get(topology, "ring");
    if (report->goal == GOAL_LAYOUT) {
        add_in_full(page, topology, ring);
    } else if (member_known(ring, "bus_bandwidth")) {
        AUTO_FREE char *order = ring_order_in_words(ring), *cost = ring_cost_in_words(ring);
        page_gap(page);
        page_paragraph(page, "", "The best ring%s, %s, should give %s%s. `gpuwhy topo` draws it.",
                       member_is_true(ring, "exact") ? "" : " found", order, cost,
                       member_is_true(ring, "assumed") ? " (a rate is assumed)" : "");
    }
}
