/* Traffic between GPUs. */
#include "model/peer_names.h"
#include "render/html/curves.h"
#include "render/html/sections.h"
#include "render/html/table.h"

static void add_matrix(Text *html, const Measurement *matrix)
{
    static const struct {
        FigureId id;
        const char *title;
    } titles[] = {
        {FIGURE_PEER_READ, "Reading"},
        {FIGURE_PEER_WRITE, "Writing"},
        {FIGURE_PEER_COPY, "Copying"},
        {FIGURE_PEER_LATENCY, "Latency"},
        {FIGURE_PEER_ACCESS, "Direct access (1 is yes)"},
    };
    const char *title = matrix->id;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (matrix->figure == titles[i].id)
            title = titles[i].title;
    AUTO_FREE char *variant = params_in_words(matrix->params, NULL);
    AUTO_TEXT Text caption = {0};
    text_add(&caption, "%s", title);
    if (matrix->unit && !text_equal(matrix->unit, "flag"))
        text_add(&caption, ", %s", matrix->unit);
    if (*variant)
        text_add(&caption, " (%s)", variant);
    HeatMap map = {.caption = caption.data, .corner = "GPU", .values = matrix->matrix};
    FOR_EACH(index, matrix->devices)
        LIST_ADD(map.labels, text_format("%d", index));
    html_heat_map(html, &map);
    strings_clear(&map.labels);
}

/* Where every pair has direct access, the other maps say as much. */
static bool is_worth_a_map(const Measurement *matrix)
{
    bool worth = matrix->matrix && matrix->figure != FIGURE_PEER_ACCESS;
    for (size_t i = 0; matrix->matrix && i < matrix->devices.count * matrix->devices.count; i++)
        worth |= matrix->matrix[i] == 0;
    return worth;
}

static void add_contention(Text *html, const Report *report)
{
    static const Column columns[] = {
        {"buffer", "Buffer", CELL_TEXT},
        {"alone", "Alone", CELL_FIGURE},
        {"together", "Together", CELL_FIGURE},
        {"together total", "Together, all", CELL_FIGURE},
        {"staggered", "Staggered", CELL_FIGURE},
        {"staggered total", "Staggered, all", CELL_FIGURE},
        {0},
    };
    json_auto_t *by_buffer = json_object(), *rows = json_array();
    FOR_EACH(time, report->measurements) {
        const char *schedule = member_text(time->params, "schedule");
        const char *loads = member_text(time->params, "loads");
        if (time->figure != FIGURE_CONTENTION_TIME || !schedule)
            continue;
        AUTO_FREE char *buffer =
            text_format("%s%s, %s", text_bytes(member_number(time->details, "buffer_bytes")).text,
                        measurement_has_param(time, "buffer", "fits-l2") ? " (fits L2)" : "",
                        loads ? loads : "cached");
        if (!member_known(by_buffer, buffer)) {
            member_set(by_buffer, buffer, json_object());
            json_array_append(rows, json_object_get(by_buffer, buffer));
        }
        json_t *row = json_object_get(by_buffer, buffer);
        AUTO_FREE char *total = text_format("%s total", schedule);
        member_set_text(row, "buffer", buffer);
        member_set_number(row, schedule, member_number(time->details, "each_ms"));
        member_set_number(row, total, time->value);
    }
    if (json_array_size(rows) > 0)
        html_add(html, "<p class=aside>Milliseconds for one GPU to read the others, and until all "
                       "have.</p>");
    html_table(html, columns, rows);
}

static void add_all_reduce(Text *html, const Report *report)
{
    static const CurveKind kind = {FIGURE_COLLECTIVE_BUS_BANDWIDTH,
                                   "Bus bandwidth, by message size", "message size", .log_x = true};
    FOR_EACH(bus, report->measurements) {
        if (bus->figure != FIGURE_COLLECTIVE_BUS_BANDWIDTH || !known(bus->value))
            continue;
        AUTO_FREE char *variant = params_in_words(bus->params, NULL);
        html_add(html, "<p><b>%s GB/s</b> of bus bandwidth%s <small>%s</small></p>\n",
                 text_figure(bus->value).text,
                 member_number(bus->details, "wrong") > 0 ? ", with a wrong sum" : "", variant);
    }
    Text charts = {0};
    html_curves(&charts, report, &kind, NO_DEVICE, NULL);
    html_wrap(html, "<div class=charts>", &charts, "</div>");
}

void html_peers(Text *html, const Report *report)
{
    Text part = {0}, maps = {0};
    html_insights(&part, report, GROUP_PEER, NO_DEVICE);
    FOR_EACH(matrix, report->measurements)
        if (is_worth_a_map(matrix))
            add_matrix(&maps, matrix);
    if (maps.length > 0)
        html_add(&part, "<p class=aside>In each map the row is the GPU that acts.</p>\n");
    html_wrap(&part, "<div class=charts>", &maps, "</div>");
    html_part(html, "Pair by pair", &part);

    html_insights(&part, report, GROUP_CONTENTION, NO_DEVICE);
    add_contention(&part, report);
    html_part(html, "All at once", &part);

    html_insights(&part, report, GROUP_RING, NO_DEVICE);
    add_all_reduce(&part, report);
    html_part(html, "Collectives", &part);

    html_insights(&part, report, GROUP_TOGETHER, NO_DEVICE);
    html_part(html, "Sharing the host", &part);
}
