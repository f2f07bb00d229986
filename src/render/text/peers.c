/* Traffic between GPUs. */
#include "model/peer_names.h"
#include "render/render.h"
#include "render/text/chart.h"

#define MATRIX_COLUMNS 10
/* Pairs further apart than this are shown one by one. */
#define EVEN_WITHIN 1.1
/* The ranges speak for larger machines, and --json has every cell. */
#define MATRIX_MOST_GPUS 32
/* Far more than the probe records; each row costs a search of the report. */
#define CONTENTION_MOST_ROWS 32

static bool is_group_probe(const char *name)
{
    return text_equal(name, GROUP_PEER) || text_equal(name, GROUP_CONTENTION) ||
           text_equal(name, GROUP_RING) || text_equal(name, GROUP_TOGETHER);
}

typedef struct {
    double lowest, highest;
} Range;

static Range range_of(const Measurement *matrix)
{
    Range range = {NAN, NAN};
    for (size_t i = 0; i < matrix->devices.count * matrix->devices.count; i++)
        range =
            (Range){fmin(range.lowest, matrix->matrix[i]), fmax(range.highest, matrix->matrix[i])};
    return range;
}

static bool is_shown(const Measurement *matrix)
{
    return matrix->matrix && text_starts_with(matrix->id, "peer.") &&
           matrix->figure != FIGURE_PEER_ACCESS && known(range_of(matrix).lowest);
}

static char *label_of(const Measurement *matrix)
{
    return text_format("%s%s%s%s", matrix->id + sizeof "peer." - 1,
                       measurement_has_param(matrix, "engine", "kernel") ? " by kernel"
                       : measurement_has_param(matrix, "engine", "copy") ? " by copy engine"
                                                                         : "",
                       measurement_has_param(matrix, "route", "staged") ? ", staged" : "",
                       measurement_has_param(matrix, "direction", "both-ways") ? ", both ways"
                                                                               : "");
}

/* One line for each variant, over all pairs and over all runs of a pasted tool. */
static void show_ranges(Page *page, const Report *report)
{
    json_auto_t *lines = json_object();
    FOR_EACH(matrix, report->measurements) {
        if (!is_shown(matrix))
            continue;
        AUTO_FREE char *label = label_of(matrix);
        if (!member_known(lines, label))
            member_set(lines, label, json_object());
        Facts *line = json_object_get(lines, label);
        Range range = range_of(matrix);
        member_set_number(line, "lowest", fmin(range.lowest, member_number(line, "lowest")));
        member_set_number(line, "highest", fmax(range.highest, member_number(line, "highest")));
        member_set_text(line, "unit", matrix->unit ? matrix->unit : "");
    }
    if (json_object_size(lines) == 0)
        return;
    page_gap(page);
    page_add(page, "  %-40s %8s %8s\n", "between GPUs", "lowest", "highest");
    const char *label;
    const Facts *line;
    json_object_foreach(lines, label, line)
        page_add(page, "  %-40s %8s %8s %s\n", label,
                 text_figure(member_number(line, "lowest")).text,
                 text_figure(member_number(line, "highest")).text, member_text(line, "unit"));
}

static void show_matrix(Page *page, const Measurement *matrix)
{
    const Indices *devices = &matrix->devices;
    AUTO_FREE char *label = label_of(matrix);
    page_gap(page);
    page_paragraph(page, "  ", "%s, %s (the row acts):", label, matrix->unit ? matrix->unit : "");
    for (size_t first = 0; first < devices->count; first += MATRIX_COLUMNS) {
        size_t end = (size_t)fmin(devices->count, first + MATRIX_COLUMNS);
        page_add(page, "%8s", "");
        for (size_t column = first; column < end; column++)
            page_add(page, " %6d", devices->items[column]);
        for (size_t row = 0; row < devices->count; row++) {
            page_add(page, "\n  GPU %-2d", devices->items[row]);
            for (size_t column = first; column < end; column++) {
                double value = *measurement_cell(matrix, row, column);
                page_add(page, " %6s", known(value) ? text_figure(value).text : "-");
            }
        }
        page_add(page, "\n");
    }
}

static void show_matrices(Page *page, const Report *report)
{
    bool brief = !text_equal(report->command, "bench");
    FOR_EACH(matrix, report->measurements) {
        if (!is_shown(matrix) || matrix->devices.count > MATRIX_MOST_GPUS)
            continue;
        Range range = range_of(matrix);
        bool leading = measurement_has_param(matrix, "direction", "one-way") &&
                       measurement_has_param(matrix, "route", "direct");
        if (range.highest > EVEN_WITHIN * range.lowest && (leading || !brief)) {
            show_matrix(page, matrix);
            if (brief)
                return;
        }
    }
}

static void show_time(Page *page, const Report *report, const Measurement *alone,
                      const char *schedule)
{
    json_auto_t *params = json_copy(alone->params);
    member_set_text(params, "schedule", schedule);
    double total = NAN, each = NAN;
    FOR_EACH(time, report->measurements)
        if (time->figure == FIGURE_CONTENTION_TIME && json_equal(time->params, params)) {
            total = time->value;
            each = member_number(time->details, "each_ms");
        }
    page_add(page, " %8s %8s", known(each) ? text_figure(each).text : "-",
             known(total) ? text_figure(total).text : "-");
}

static void show_contention(Page *page, const Report *report)
{
    size_t rows = 0;
    FOR_EACH(alone, report->measurements) {
        if (alone->figure != FIGURE_CONTENTION_TIME ||
            !measurement_has_param(alone, "schedule", "alone") || rows == CONTENTION_MOST_ROWS)
            continue;
        if (rows++ == 0) {
            page_gap(page);
            page_add(page, "  %-30s %8s %17s %17s\n", "each GPU reads the others, ms", "alone",
                     "together", "staggered");
            page_add(page, "  %-30s %8s %8s %8s %8s %8s\n", "", "", "each", "total", "each",
                     "total");
        }
        AUTO_FREE char *label =
            text_format("%s%s, %s", text_bytes(member_number(alone->details, "buffer_bytes")).text,
                        measurement_has_param(alone, "buffer", "fits-l2") ? " (fits L2)" : "",
                        measurement_has_param(alone, "loads", "uncached") ? "uncached" : "cached");
        page_add(page, "  %-30s %8s", label,
                 text_figure(member_number(alone->details, "each_ms")).text);
        show_time(page, report, alone, "together");
        show_time(page, report, alone, "staggered");
        page_add(page, "\n");
    }
}

static void show_insights(Page *page, const Report *report)
{
    bool begun = false;
    FOR_EACH(insight, report->diagnosis.insights)
        FOR_EACH(sentence, insight->sentences) {
            if (!is_group_probe(insight->topic) || text_equal(sentence, report->diagnosis.answer))
                continue;
            if (!begun)
                page_gap(page);
            begun = true;
            page_paragraph(page, "  ", "%s", sentence);
        }
}

static void show_all_reduce(Page *page, const Report *report)
{
    Chart chart = {.y_unit = "GB/s", .x_unit = "B", .log_x = true};
    size_t lines = 0, curves = 0;
    FOR_EACH(bus, report->measurements) {
        const char *order = member_text(bus->params, "order");
        if (figure_catalog[bus->figure].resource != RESOURCE_RING || !order)
            continue;
        if (lines++ == 0)
            page_gap(page);
        page_paragraph(page, "  ", "all-reduce, %s order%s: %s GB/s bus bandwidth, sum %s", order,
                       bus->figure == FIGURE_COLLECTIVE_BUS_BANDWIDTH_STAGED ? ", all staged" : "",
                       text_figure(bus->value).text,
                       member_number(bus->details, "wrong") == 0 ? "verified" : "WRONG");
        if (bus->points.count > 0 && curves < CHART_MAX_SERIES)
            chart.series[curves++] = series_of(bus, order);
    }
    page_chart(page, &chart);
}

static void show_host_copies(Page *page, const Report *report)
{
    bool headed = false;
    FOR_EACH(rate, report->measurements) {
        if (rate->figure != FIGURE_HOST_TO_DEVICE_TOGETHER || rate->devices.count != 1)
            continue;
        if (!headed) {
            page_gap(page);
            page_add(page, "  %-30s %8s %12s\n", "from the host, GB/s", "alone", "all at once");
        }
        headed = true;
        page_add(page, "  GPU %-26d %8s %12s\n", rate->devices.items[0],
                 text_figure(member_number(rate->details, "alone")).text,
                 text_figure(rate->value).text);
    }
}

/* Why a probe shows nothing, or less. For a bench, text_studies says that of every probe. */
static void show_omissions(Page *page, const Report *report)
{
    AUTO_STRINGS Strings said = {0};
    FOR_EACH(incident, report->incidents)
        if (incident->kind == INCIDENT_UNAVAILABLE && is_group_probe(incident->step))
            strings_add_once(&said, incident->message);
    if (said.count > 0)
        page_gap(page);
    FOR_EACH(message, said)
        page_paragraph(page, "  ", "%s", message);
}

void text_peers(Page *page, const Report *report)
{
    bool bench = text_equal(report->command, "bench");
    show_ranges(page, report);
    show_matrices(page, report);
    if (bench) {
        show_contention(page, report);
        show_all_reduce(page, report);
        show_host_copies(page, report);
    }
    show_insights(page, report);
    if (!bench)
        show_omissions(page, report);
}
