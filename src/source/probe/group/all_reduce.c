/* The ring probe: an all-reduce on the best ring and in index order, and what one hop costs. */
#include "hardware/links/ring.h"
#include "model/json.h"
#include "source/probe/group/groups.h"
#include "source/probe/group/moves.h"

#include <stdlib.h>

/* Long enough that the launch is 1% of it. */
#define QUICK_STEP_SECONDS 1e-3
#define QUICK_REPEATS 3
#define FULL_REPEATS 5
#define CURVE_STEP 4

typedef struct {
    const Team *team;
    const Indices *order;
    const char *name; /* of the order */
    bool all_staged;  /* even the hops that have peer access */
    Mappings hops;
    int *runs; /* how many all-reduces this team has begun */
} Circuit;

typedef struct {
    double seconds, wall_seconds; /* the slowest rank's; NAN if the ring broke */
    double wrong;
} Result;

static Result reduce(const Circuit *circuit, size_t chunk_bytes)
{
    const Team *team = circuit->team;
    const Mapping *hops = circuit->hops.items;
    size_t count = circuit->hops.count;
    ++*circuit->runs;
    for (size_t i = 0; i < count; i++)
        team_send(team, hops[i].member, "reduce",
                  json_pack("{sosOsisIsisbsb}", "ranks", indices_to_json(circuit->order), "board",
                            json_object_get(hops[0].member->offer, "mailbox"), "run",
                            *circuit->runs, "chunk_bytes", (json_int_t)chunk_bytes, "repeats",
                            team->effort == EFFORT_FULL ? FULL_REPEATS : QUICK_REPEATS, "staged_in",
                            hops[(i + count - 1) % count].staged, "staged_out", hops[i].staged));
    Result result = {0};
    size_t answered = 0, finished = 0;
    for (size_t i = 0; i < count; i++) {
        json_auto_t *reply = team_receive(team, hops[i].member);
        answered += reply != NULL;
        finished += member_known(reply, "seconds");
        result.seconds = fmax(result.seconds, member_number(reply, "seconds"));
        result.wall_seconds = fmax(result.wall_seconds, member_number(reply, "wall_seconds"));
        result.wrong += fmax(member_number(reply, "wrong"), 0);
    }
    if (team->take_turns)
        result.seconds = result.wall_seconds;
    if (answered == count && finished < count)
        report_incident(team->session->report, INCIDENT_UNAVAILABLE, NO_DEVICE, GROUP_RING,
                        "The all-reduce was given up, since a worker kept the others waiting.");
    return finished == count ? result : (Result){NAN, NAN, 0};
}

static size_t staged_hops(const Circuit *circuit)
{
    size_t count = 0;
    FOR_EACH(hop, circuit->hops)
        count += hop.staged;
    return count;
}

static size_t largest_chunk(const Circuit *circuit)
{
    const Team *team = circuit->team;
    double bytes = (double)team->bytes / circuit->order->count;
    if (staged_hops(circuit) > 0)
        bytes = fmin(bytes, team->mailbox_bytes / 2.0);
    AUTO_RING Ring expected = ring_predict(team->graph, circuit->order);
    if (team->effort != EFFORT_FULL)
        bytes = fmin(bytes, expected.bandwidth * 1e9 * QUICK_STEP_SECONDS);
    return (size_t)fmax(floor(bytes / PEER_GRAIN), 1) * PEER_GRAIN;
}

/* As nccl-tests defines it: what each hop carries, over the time. */
static double bus_bandwidth(const Circuit *circuit, size_t chunk_bytes, double seconds)
{
    return 2.0 * (circuit->order->count - 1) * chunk_bytes / seconds / 1e9;
}

static void measure_circuit(const Circuit *circuit)
{
    const Team *team = circuit->team;
    size_t ranks = circuit->order->count, largest = largest_chunk(circuit);
    Result result = reduce(circuit, largest);
    if (!known(result.seconds))
        return;
    Measurement *bus = report_measure(team->session->report,
                                      circuit->all_staged ? FIGURE_COLLECTIVE_BUS_BANDWIDTH_STAGED
                                                          : FIGURE_COLLECTIVE_BUS_BANDWIDTH,
                                      NO_DEVICE, bus_bandwidth(circuit, largest, result.seconds));
    bus->devices = indices_copy(circuit->order);
    member_set_text(bus->params, "collective", "all_reduce");
    member_set_text(bus->params, "order", circuit->name);
    member_set_number(bus->details, "ranks", ranks);
    member_set_number(bus->details, "hosts", 1);
    member_set_number(bus->details, "largest_bytes", ranks * largest);
    member_set_number(bus->details, "staged_hops", staged_hops(circuit));
    member_set_number(bus->details, "by_wall_clock",
                      bus_bandwidth(circuit, largest, result.wall_seconds));

    double wrong = result.wrong;
    if (team->effort == EFFORT_FULL && !circuit->all_staged) {
        bus->x_unit = text_copy("B");
        for (size_t chunk = PEER_GRAIN; chunk < largest && known(result.seconds);
             chunk *= CURVE_STEP) {
            result = reduce(circuit, chunk);
            wrong += result.wrong;
            measurement_add_point(bus, ranks * chunk,
                                  bus_bandwidth(circuit, chunk, result.seconds));
        }
        measurement_add_point(bus, ranks * largest, bus->value);
    }
    member_set_number(bus->details, "wrong", wrong);
    if (wrong > 0) {
        AUTO_FREE char *gpus = indices_describe(&team->devices);
        team_wrong_data(team, NO_DEVICE, "An all-reduce over %s gave a wrong sum.", gpus);
    }
}

static void measure_order(Circuit circuit, const Indices *order)
{
    const Team *team = circuit.team;
    circuit.order = order;
    for (size_t i = 0; i < order->count; i++) {
        const Member *from = team_member(team, order->items[i]);
        const Member *to = team_member(team, order->items[(i + 1) % order->count]);
        bool staged = circuit.all_staged || !members_have_access(from, to);
        LIST_ADD(circuit.hops, (Mapping){from, to, staged, false});
    }
    if (team_map(team, &circuit.hops))
        measure_circuit(&circuit);
    free(circuit.hops.items);
}

static Indices present_devices(const Team *team)
{
    Indices devices = {0};
    FOR_EACH(member, team->members)
        if (member_present(member))
            LIST_ADD(devices, member->index);
    indices_sort(&devices);
    return devices;
}

/* A ring that loses a worker is tried again without it. */
static void measure_ring(Circuit circuit)
{
    const Team *team = circuit.team;
    bool best = text_equal(circuit.name, "best");
    for (;;) {
        AUTO_INDICES Indices devices = present_devices(team);
        if (devices.count < 2)
            return;
        size_t measurements = team->session->report->measurements.count;
        AUTO_RING Ring ring = best ? ring_best(team->graph, &devices) : (Ring){0};
        measure_order(circuit, ring.order.count == devices.count ? &ring.order : &devices);
        AUTO_INDICES Indices left = present_devices(team);
        if (left.count == devices.count || team->session->report->measurements.count > measurements)
            return;
    }
}

static const char *passes(const Path *path)
{
    if (path->class == PATH_UNKNOWN || path->class == PATH_SAME_CARD)
        return NULL;
    return path->crosses_sockets ? "socket" : path->through_cpu ? "cpu" : "nothing";
}

/* The pair that should be fastest among those whose path passes this. */
static Pairing example_hop(const Team *team, const char *what)
{
    Pairing example = {0};
    double widest = 0;
    FOR_EACH(from, team->members)
        FOR_EACH(to, team->members) {
            Path path = graph_path(team->graph, from->index, to->index);
            if (from != to && member_present(from) && member_present(to) &&
                text_equal(passes(&path), what) && path.bandwidth > widest) {
                example = (Pairing){.actor = from, .peer = to};
                widest = path.bandwidth;
            }
        }
    return example;
}

static void measure_hop(const Team *team, const char *what)
{
    Pairing hop = example_hop(team, what);
    if (!hop.actor)
        return;
    Pairings one = {&hop, 1};
    bool staged = !members_have_access(hop.actor, hop.peer);
    pairings_map(team, &one, staged);
    pairings_run(team, &one, staged ? MOVE_STAGE : MOVE_COPY, false, 1);
    if (one.count == 0 || !known(hop.outcome.rate))
        return;
    Measurement *rate =
        report_measure(team->session->report, FIGURE_PEER_HOP, hop.actor->index, hop.outcome.rate);
    LIST_ADD(rate->devices, hop.peer->index);
    rate->spread = hop.outcome.spread;
    member_set_text(rate->params, "passes", what);
    member_set_text(rate->details, "route", staged ? "staged" : "direct");
}

static void conduct_ring(Session *session, Effort effort)
{
    AUTO_TEAM Team team = team_gather(session, effort, GROUP_RING, true);
    int runs = 0;
    measure_ring((Circuit){.team = &team, .name = "best", .runs = &runs});
    measure_ring((Circuit){.team = &team, .name = "index", .runs = &runs});
    if (effort == EFFORT_FULL)
        measure_ring((Circuit){.team = &team, .name = "best", .all_staged = true, .runs = &runs});
    measure_hop(&team, "nothing");
    measure_hop(&team, "cpu");
    measure_hop(&team, "socket");
}

const GroupProbe ring_probe = {
    GROUP_RING, "A verified all-reduce on the best ring and in index order", conduct_ring};
