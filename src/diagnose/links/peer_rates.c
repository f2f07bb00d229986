/* Each measured rate against its link, and against the same copy through host memory. */
#include "diagnose/links/peer_table.h"

#include "hardware/limits.h"

#include <float.h>
#include <stdlib.h>

double nvlink_least_rate(const Graph *graph, const GraphPath *path)
{
    const Link *link = &graph->links.items[path->narrowest];
    double least_rate = (link->count ? link->count : 1) * SLOWEST_NVLINK_RATE;
    return path->bandwidth * (link->assumed ? fmin(1, least_rate / link->rate) : 1);
}

bool nvlinks_are_accounted_for(const RuleContext *context, const Device *device)
{
    const json_t *list = fact_get(device->facts, FACT_NVLINKS), *link;
    if (context->graph->source == GRAPH_MATRIX)
        return !context->graph->nodes.items[graph_node_of(context->graph, device->index)].unplaced;
    size_t position;
    json_array_foreach(list, position, link)
        if (member_is_true(link, "active") && !member_known(link, "remote"))
            return false;
    return json_is_array(list);
}

static PeerGpu member_of(const RuleContext *context, size_t slot)
{
    int gpu = context->graph->gpus.items[slot];
    const Device *device = report_device(context->report, gpu);
    const Card *board = fully_linked_card(device), *card = card_named(device->name);
    PcieLink link = pcie_rated_link(device);
    bool by_model = board && !nvlinks_are_accounted_for(context, device);
    size_t alike = 0;
    FOR_EACH(other, context->report->devices)
        alike += text_equal(other->name, device->name) && !fact_known(other->facts, FACT_SAME_AS);
    double share = alike > BOARD_PEERS + 1 ? SWITCHED_BOARD_SHARE : 1.0 / BOARD_PEERS;
    return (PeerGpu){device,
                     graph_node_of(context->graph, gpu),
                     slot,
                     limit_pcie(link.gen, link.width),
                     by_model ? board->nvlinks * board->nvlink_rate * share : NAN,
                     card && card->nvlinks > 0 && !board};
}

static size_t machine_cell(const RateTable *table, size_t cell)
{
    return table->members[cell / table->count].slot * table->graph->gpus.count +
           table->members[cell % table->count].slot;
}

GraphPath peer_path_at(const RateTable *table, size_t cell)
{
    return graph_route(table->graph, table->members[cell / table->count].node,
                       table->members[cell % table->count].node);
}

PairResult *peer_result_at(const RateTable *table, size_t cell)
{
    return &table->results[machine_cell(table, cell)];
}

bool peer_is_staged(const RateTable *table, size_t cell)
{
    return table->staged || table->access[machine_cell(table, cell)] == 0;
}

void peer_hold(const RateTable *table, size_t cell, Basis basis, double reference, double share)
{
    PairResult *result = peer_result_at(table, cell);
    if (!(reference > 0 && reference < FLT_MAX))
        return;
    double margin = fmin(table->rates[cell] / (reference * share), FLT_MAX);
    bool by_limit = basis == BASIS_PCIE || basis == BASIS_SOCKETS || basis == BASIS_NVLINK;
    bool judged =
        result->judged || by_limit || (basis == BASIS_SIBLINGS && reference >= PEER_SOUND_RATE);
    if (result->basis == BASIS_NONE || margin < result->margin)
        *result = (PairResult){(float)table->rates[cell],
                               (float)reference,
                               (float)margin,
                               (unsigned char)basis,
                               table->both_ways,
                               peer_is_staged(table, cell),
                               judged};
    result->judged = judged;
}

static void hold_against_link(const RateTable *table, size_t cell)
{
    const Graph *graph = table->graph;
    const PeerGpu *one = &table->members[cell / table->count],
                  *other = &table->members[cell % table->count];
    GraphPath path = peer_path_at(table, cell);
    bool staged = peer_is_staged(table, cell);
    double slack = table->both_ways ? PEER_BOTH_WAYS_SHARE : 1;
    double pcie = known(one->pcie + other->pcie) ? fmin(one->pcie, other->pcie) : NAN;
    double share = staged                               ? PEER_STAGED_SHARE
                   : !path.through_cpu && !path.assumed ? PEER_SWITCH_SHARE
                                                        : PEER_PCIE_SHARE;
    if (!staged && path.class == PATH_NVLINK) {
        peer_hold(table, cell, BASIS_NVLINK, nvlink_least_rate(graph, &path),
                  PEER_NVLINK_SHARE * slack);
    } else if (!staged && known(one->board_rate + other->board_rate)) {
        peer_hold(table, cell, BASIS_NVLINK, fmin(one->board_rate, other->board_rate),
                  PEER_NVLINK_SHARE * slack);
    } else if (!known(pcie)) {
        peer_hold(table, cell, BASIS_FLOOR, PEER_FLOOR, slack);
    } else if (path.crosses_sockets && graph->links.items[path.narrowest].kind == LINK_SOCKET &&
               path.bandwidth * PEER_SOCKET_SHARE < pcie * share) {
        peer_hold(table, cell, BASIS_SOCKETS, path.bandwidth, PEER_SOCKET_SHARE * slack);
    } else {
        peer_hold(table, cell, BASIS_PCIE, pcie,
                  (is_gpu_link(&path) ? PEER_PCIE_SHARE : share) * slack);
    }
}

static bool is_rate_matrix(const Measurement *measurement)
{
    static const FigureId ids[] = {FIGURE_PEER_READ, FIGURE_PEER_WRITE, FIGURE_PEER_COPY};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (measurement->figure == ids[i])
            return measurement->matrix && !measurement_is_superseded(measurement) &&
                   !(member_number(measurement->details, "buffer_bytes") < PEER_LEAST_BYTES);
    return false;
}

/* The measurement's figures by the table's cells. Those between two uses of one card crossed no
 * link, and stay unknown. */
static double *cells_of(const RateTable *table, const Measurement *measurement, double scale)
{
    size_t count = table->count, size = measurement ? measurement->devices.count : 0;
    double *cells = alloc_zeroed(count * count + 1, sizeof *cells);
    for (size_t i = 0; i < count * count; i++)
        cells[i] = NAN;
    AUTO_FREE size_t *places = alloc_zeroed(size + 1, sizeof *places);
    for (size_t i = 0; i < size; i++) {
        int node = graph_node_of(table->graph, measurement->devices.items[i]);
        while (places[i] < count && table->members[places[i]].node != node)
            places[i]++;
    }
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < size && places[row] < count; column++) {
            double value = measurement->matrix[row * size + column] * scale;
            if (value >= 0 && value < FLT_MAX && places[column] < count &&
                places[column] != places[row])
                cells[places[row] * count + places[column]] = value;
        }
    return cells;
}

/* Names the matrices of the measurement's run that have this route and direction. */
static char *run_key(const Measurement *measurement, bool staged, bool both_ways)
{
    const char *source = member_text(measurement->params, "source");
    return text_format("%d %d %d %s", staged, both_ways, member_int(measurement->params, "run", 1),
                       source ? source : "");
}

/* {run_key: the position of the first such matrix} */
static json_t *index_runs(const Report *report)
{
    json_t *runs = json_object();
    for (size_t i = report->measurements.count; i-- > 0;) {
        const Measurement *measurement = report->measurements.items[i];
        if (!is_rate_matrix(measurement))
            continue;
        AUTO_FREE char *key =
            run_key(measurement, measurement_has_param(measurement, "route", "staged"),
                    measurement_has_param(measurement, "direction", "both-ways"));
        json_object_set_new(runs, key, json_integer((json_int_t)i));
    }
    return runs;
}

static const Measurement *companion(const Report *report, const json_t *runs, const Measurement *of,
                                    bool staged, bool both_ways)
{
    AUTO_FREE char *key = run_key(of, staged, both_ways);
    int position = member_int(runs, key, -1);
    return position < 0 ? NULL : report->measurements.items[position];
}

/* The machine's table cut down to the measurement's cards, for which `members` has room. */
static RateTable table_for(const RateTable *machine, const Measurement *measurement,
                           PeerGpu *members)
{
    RateTable table = *machine;
    table.count = 0;
    table.members = members;
    FOR_EACH(gpu, measurement->devices) {
        int node = graph_node_of(table.graph, gpu);
        if (node != NO_NODE && table.graph->nodes.items[node].number == gpu)
            table.members[table.count++] = machine->members[graph_slot_of(table.graph, node)];
    }
    table.both_ways = measurement_has_param(measurement, "direction", "both-ways");
    table.staged = measurement_has_param(measurement, "route", "staged");
    return table;
}

static void judge_matrix(const Report *report, const json_t *runs, const RateTable *machine,
                         const Measurement *measurement)
{
    AUTO_FREE PeerGpu *members = alloc_zeroed(measurement->devices.count + 1, sizeof *members);
    RateTable table = table_for(machine, measurement, members);
    /* Two-way figures vary more between healthy machines, so they serve only when alone. */
    if (table.both_ways && companion(report, runs, measurement, table.staged, false))
        return;
    double scale = table.both_ways ? 0.5 : 1;
    AUTO_FREE double *rates = cells_of(&table, measurement, scale);
    AUTO_FREE double *other_route = cells_of(
        &table, companion(report, runs, measurement, !table.staged, table.both_ways), scale);
    table.rates = rates;
    /* Reads cost more than the writes that a staged copy is made of. */
    bool comparable = !table.staged && measurement->figure != FIGURE_PEER_READ;
    for (size_t cell = 0; cell < table.count * table.count; cell++) {
        if (!known(rates[cell]))
            continue;
        double access = table.access[machine_cell(&table, cell)];
        /* A staged figure matters only where programs have no other route. */
        if (table.staged && access != 0 && (known(access) || known(other_route[cell]))) {
            rates[cell] = NAN;
            continue;
        }
        hold_against_link(&table, cell);
        if (comparable && access != 0)
            peer_hold(&table, cell, BASIS_STAGED, other_route[cell], PEER_AGAINST_STAGED_SHARE);
    }
    peer_hold_against_like_paths(&table);
    peer_hold_against_siblings(&table);
}

PairResult *peer_results(const RuleContext *context)
{
    const Report *report = context->report;
    size_t count = context->graph->gpus.count;
    json_auto_t *runs = index_runs(report);
    if (json_object_size(runs) == 0 || count < 2)
        return NULL;
    const Measurement *asked = NULL;
    FOR_EACH(measurement, report->measurements)
        if (!asked && measurement->matrix && measurement->figure == FIGURE_PEER_ACCESS)
            asked = measurement;

    AUTO_FREE PeerGpu *members = alloc_zeroed(count, sizeof *members);
    for (size_t slot = 0; slot < count; slot++)
        members[slot] = member_of(context, slot);
    RateTable machine = {.graph = context->graph, .count = count, .members = members};
    AUTO_FREE double *access = cells_of(&machine, asked, 1);
    machine.access = access;
    machine.results = alloc_zeroed(count * count, sizeof *machine.results);
    FOR_EACH(measurement, report->measurements)
        if (is_rate_matrix(measurement))
            judge_matrix(report, runs, &machine, measurement);
    return machine.results;
}
