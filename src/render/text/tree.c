/* The machine as a tree, one line for each part. */
#include "render/text/tree.h"

#include "hardware/links/graph.h"
#include "render/view/topology.h"

#include <string.h>

static bool is_kind(const json_t *node, const char *kind)
{
    return text_equal(member_text(node, "kind"), kind);
}

static int depth_of(const json_t *node)
{
    int depth = member_int(node, "depth", 0);
    return depth > 0 && depth <= GRAPH_MAX_DEPTH ? depth : 0;
}

static bool has_later_sibling(const json_t *tree, size_t position)
{
    int depth = depth_of(json_array_get(tree, position));
    while (++position < json_array_size(tree))
        if (depth_of(json_array_get(tree, position)) <= depth)
            return depth_of(json_array_get(tree, position)) == depth;
    return false;
}

static void add_name(Text *line, const json_t *node)
{
    size_t room =
        PAGE_WIDTH - 2 * (size_t)depth_of(node) - strlen("  GPU 00    0000:00:00.0  00.0 GB/s");
    AUTO_FREE char *title = topology_node_title(node);
    text_add(line, "%s", title);
    if (is_kind(node, "gpu") && !member_known(node, "device"))
        text_add(line, " (not in use here)");
    const char *name = member_text(node, "name");
    if (!name)
        return;
    /* A long name gives way, at a space, so that its part keeps to one line. */
    size_t length = strlen(name);
    for (const char *space = strchr(name, ' '); space && strlen(name) > room;
         space = strchr(space + 1, ' '))
        if ((size_t)(space - name) <= room)
            length = (size_t)(space - name);
    text_add(line, "%s%.*s", is_kind(node, "nic") ? " " : "  ", (int)length, name);
}

static char *describe_node(const json_t *node, const json_t *uplinks)
{
    Text line = {0};
    add_name(&line, node);
    if (member_text(node, "bus_id"))
        text_add(&line, "  %s", member_text(node, "bus_id"));
    if (member_known(node, "rate"))
        text_add(&line, "  %s GB/s", text_figure(member_number(node, "rate")).text);
    if (member_text(node, "cpus") && is_kind(node, "numa"))
        text_add(&line, "  CPUs %s", member_text(node, "cpus"));
    if (member_is_true(node, "unplaced"))
        text_add(&line, is_kind(node, "nic") ? "  (near no GPU)" : "  (place not known)");
    size_t position;
    const json_t *uplink;
    json_array_foreach(is_kind(node, "switch") ? uplinks : NULL, position, uplink)
        if (text_equal(member_text(uplink, "bus_id"), member_text(node, "bus_id")))
            text_add(&line, ", shared by %zu GPUs",
                     json_array_size(json_object_get(uplink, "devices")));
    return text_take(&line);
}

static char *describe_link(const json_t *link)
{
    Text line = {0};
    int count = member_int(link, "count", 0);
    AUTO_FREE char *peers = topology_gpus(json_object_get(link, "devices"));
    if (count > 0)
        text_add(&line, "%d ", count);
    text_add(&line, "%s%s to %s%s",
             is_kind(link, "xgmi")  ? "XGMI"
             : is_kind(link, "c2c") ? "NVLink-C2C"
                                    : "NVLink",
             count > 1 ? "s" : "",
             json_array_size(json_object_get(link, "devices")) > 1 ? "each of " : "",
             text_equal(member_text(link, "to"), "nvswitch") ? "the NVSwitches"
             : text_equal(member_text(link, "to"), "cpu")    ? "the CPU"
                                                             : peers);
    if (member_known(link, "rate"))
        text_add(&line, "  %s GB/s", text_figure(member_number(link, "rate")).text);
    return text_take(&line);
}

/* `continues` says, for each depth, whether that branch has more below. */
static char *lead_for(const Page *page, const bool *continues, int depth, bool is_node)
{
    Text lead = {0};
    text_add(&lead, "  ");
    for (int level = 1; level <= depth; level++) {
        if (level < depth || !is_node)
            text_add(&lead, "%s ", !continues[level] ? " " : page->unicode ? "│" : "|");
        else if (page->unicode)
            text_add(&lead, "%s ", continues[level] ? "├" : "└");
        else
            text_add(&lead, "%s ", continues[level] ? "+" : "`");
    }
    text_add(&lead, "%s", is_node ? "" : "  ");
    return text_take(&lead);
}

/* On a narrow page most parts wrap, so the branches go on beside their later lines. */
static void add_part(Page *page, Style style, const char *lead, const char *under, const char *text)
{
    if (page_is_narrow(page))
        page_wrap(page, style, lead, under, text);
    else
        page_styled_paragraph(page, style, lead, text);
}

void text_tree(Page *page, const json_t *topology)
{
    const json_t *tree = json_object_get(topology, "tree"), *node, *link;
    bool continues[GRAPH_MAX_DEPTH + 1] = {0};
    size_t position, link_position;
    json_array_foreach(tree, position, node) {
        int depth = depth_of(node);
        continues[depth] = has_later_sibling(tree, position);
        AUTO_FREE char *lead = lead_for(page, continues, depth, true);
        AUTO_FREE char *under = lead_for(page, continues, depth, false);
        AUTO_FREE char *line = describe_node(node, json_object_get(topology, "uplinks"));
        add_part(page, member_known(node, "device") ? STYLE_BOLD : STYLE_PLAIN, lead, under, line);
        json_array_foreach(json_object_get(node, "links"), link_position, link) {
            AUTO_FREE char *text = describe_link(link);
            add_part(page, STYLE_PLAIN, under, under, text);
        }
    }
}
