#include "render/html/ring.h"

#include "render/view/topology.h"

#include <stdlib.h>

#define WIDTH 400
#define ROW_HEIGHT 24.0
#define INDENT 13.0
#define DEEPEST 8
/* The ring's arcs start here, to the right of the rows' text. */
#define STOP_X 292.0
#define STOP_RADIUS 8.0
#define RING_RADIUS 105.0
#define RING_CENTRE_Y 150.0
#define MOST_IN_A_CIRCLE 16

static double number_at(const json_t *list, size_t position)
{
    return value_to_number(json_array_get(list, position));
}

/* The list's length if the number is not in it. */
static size_t position_in(const json_t *list, double number)
{
    size_t position = 0;
    while (position < json_array_size(list) && number_at(list, position) != number)
        position++;
    return position;
}

static bool is_limiting(const json_t *ring, double from)
{
    return member_number(json_object_get(ring, "limiting_hop"), "from") == from;
}

static void add_tip(Text *html, double x, double y, double radians)
{
    html_add(html,
             "<path class=tip transform='translate(%.1f %.1f) rotate(%.0f)' d='M5 0l-10 5v-10z'/>",
             x, y, radians * 180 / M_PI);
}

static int depth_of(const json_t *node)
{
    int depth = member_int(node, "depth", 0);
    return depth < 0 ? 0 : depth > DEEPEST ? DEEPEST : depth;
}

static double row_y(size_t row)
{
    return ((double)row + 0.6) * ROW_HEIGHT;
}

static void add_node(Text *html, const json_t *node, size_t row)
{
    AUTO_FREE char *title = topology_node_title(node);
    bool is_gpu = member_known(node, "device");
    double x = 4 + depth_of(node) * INDENT, y = row_y(row);
    html_add(html, "<text x=%.0f y=%.1f><title>%s %s</title><tspan class=%s>%s</tspan>", x, y + 4,
             member_text(node, "name"), member_text(node, "bus_id"), is_gpu ? "strong" : "ink",
             title);
    const char *place = member_text(
        node, text_equal(member_text(node, "kind"), "nic") && member_text(node, "name") ? "name"
                                                                                        : "bus_id");
    AUTO_FREE char *brief = text_format("%.14s", place ? place : "");
    html_add(html, " %s", member_is_true(node, "unplaced") && is_gpu ? "(place not known)" : brief);
    if (member_known(node, "rate"))
        html_add(html, " · %s GB/s", text_figure(member_number(node, "rate")).text);
    html_add(html, "</text>\n");
}

static void add_rows(Text *html, const json_t *tree)
{
    size_t latest[DEEPEST + 1] = {0};
    for (size_t row = 0; row < json_array_size(tree); row++) {
        int depth = depth_of(json_array_get(tree, row));
        if (depth > 0)
            html_add(html, "<path class=axis d='M%.1f %.1fV%.1fh7'/>", 7.5 + (depth - 1) * INDENT,
                     row_y(latest[depth - 1]) + 8, row_y(row));
        latest[depth] = row;
        add_node(html, json_array_get(tree, row), row);
    }
}

static void add_arcs(Text *html, const json_t *tree, const json_t *ring)
{
    const json_t *order = json_object_get(ring, "order");
    size_t count = json_array_size(order), rows = json_array_size(tree);
    AUTO_FREE double *heights = alloc_zeroed(count + 1, sizeof *heights);
    for (size_t row = 0; row < rows; row++)
        heights[position_in(order, member_number(json_array_get(tree, row), "device"))] =
            row_y(row);
    for (size_t hop = 0; hop < count; hop++) {
        double from = heights[hop], to = heights[(hop + 1) % count], edge = STOP_X + STOP_RADIUS;
        /* Longer hops swing wider, and upward ones wider still, so that no two coincide. */
        double reach = 12 + 62 * sqrt(fabs(to - from) / row_y(rows)) + (to < from ? 16 : 0);
        html_add(html, "<g class=s%d><path class=hop d='M%.0f %.1fA%.1f %.1f 0 0 %d %.0f %.1f'/>",
                 is_limiting(ring, number_at(order, hop)), edge, from, reach, fabs(to - from) / 2,
                 to > from, edge, to);
        add_tip(html, edge + reach, (from + to) / 2, to > from ? M_PI_2 : -M_PI_2);
        html_add(html, "</g>");
    }
    for (size_t hop = 0; hop < count; hop++)
        html_add(html,
                 "<circle class=stop cx=%.0f cy=%.1f r=%.0f></circle>"
                 "<text class='mid strong' x=%.0f y=%.1f>%.0f</text>\n",
                 STOP_X, heights[hop], STOP_RADIUS + 1, STOP_X, heights[hop] + 4,
                 number_at(order, hop));
}

static bool has_ring(const json_t *topology)
{
    const json_t *ring = json_object_get(topology, "ring");
    return member_known(ring, "bus_bandwidth") &&
           json_array_size(json_object_get(ring, "order")) > 1;
}

void html_tree(Text *html, const json_t *topology)
{
    const json_t *tree = json_object_get(topology, "tree");
    if (json_array_size(tree) == 0)
        return;
    html_add(html,
             "<figure><figcaption>The tree <small>Rates are of the link to the part above.%s"
             "</small></figcaption>\n<svg class=chart viewBox='0 0 %d %.0f' role=img "
             "aria-label='The tree'>\n",
             has_ring(topology) ? " Arrows are the ring; the thick one sets its speed." : "", WIDTH,
             row_y(json_array_size(tree)));
    add_rows(html, tree);
    if (has_ring(topology))
        add_arcs(html, tree, json_object_get(topology, "ring"));
    html_add(html, "</svg></figure>\n");
}

static Point on_circle(double turn, double radius)
{
    return (Point){WIDTH / 2.0 + radius * sin(2 * M_PI * turn),
                   RING_CENTRE_Y - radius * cos(2 * M_PI * turn)};
}

static void add_hop(Text *html, const json_t *topology, const json_t *ring, size_t hop)
{
    const json_t *order = json_object_get(ring, "order"),
                 *paths = json_object_get(topology, "paths");
    double count = (double)json_array_size(order), middle = ((double)hop + 0.5) / count;
    Point from = on_circle((double)hop / count, RING_RADIUS);
    Point to = on_circle((double)(hop + 1) / count, RING_RADIUS),
          tip = on_circle(middle, RING_RADIUS);
    bool limiting = is_limiting(ring, number_at(order, hop));
    html_add(html, "<g class=s%d><path class=hop d='M%.1f %.1fA%.0f %.0f 0 0 1 %.1f %.1f'/>",
             limiting, from.x, from.y, RING_RADIUS, RING_RADIUS, to.x, to.y);
    add_tip(html, tip.x, tip.y, 2 * M_PI * middle);

    const json_t *gpus = json_object_get(paths, "devices");
    size_t row = position_in(gpus, number_at(order, hop));
    size_t column = position_in(gpus, number_at(order, (hop + 1) % json_array_size(order)));
    PathCell path = topology_path(paths, row, column);
    Point label = on_circle(middle, RING_RADIUS + 27);
    html_add(html, "<text class='mid %s' x=%.1f y=%.1f>%s</text>", limiting ? "strong" : "ink",
             label.x, label.y - 2, path.class);
    if (known(path.bandwidth))
        html_add(html, "<text class=mid x=%.1f y=%.1f>%s</text>", label.x, label.y + 10,
                 text_figure(path.bandwidth).text);
    html_add(html, "</g>\n");
}

void html_ring(Text *html, const json_t *topology)
{
    const json_t *ring = json_object_get(topology, "ring"), *order = json_object_get(ring, "order");
    size_t count = json_array_size(order);
    if (!has_ring(topology) || count > MOST_IN_A_CIRCLE)
        return;
    html_add(html,
             "<figure><figcaption>The ring <small>GPU by GPU, with each hop's kind and the GB/s "
             "that it would give alone.</small></figcaption>\n"
             "<svg class=chart viewBox='0 0 %d %.0f' role=img aria-label='The ring'>\n",
             WIDTH, 2 * RING_CENTRE_Y);
    for (size_t hop = 0; hop < count; hop++)
        add_hop(html, topology, ring, hop);
    for (size_t i = 0; i < count; i++) {
        Point stop = on_circle((double)i / (double)count, RING_RADIUS);
        html_add(html,
                 "<circle class=stop cx=%.1f cy=%.1f r=12></circle>"
                 "<text class='mid strong' x=%.1f y=%.1f>%.0f</text>\n",
                 stop.x, stop.y, stop.x, stop.y + 4, number_at(order, i));
    }
    html_add(html,
             "<text class='mid strong' x=%d y=%.0f>%s GB/s</text>"
             "<text class=mid x=%d y=%.0f>predicted for all-reduce</text></svg></figure>\n",
             WIDTH / 2, RING_CENTRE_Y - 2, text_figure(member_number(ring, "bus_bandwidth")).text,
             WIDTH / 2, RING_CENTRE_Y + 12);
}
