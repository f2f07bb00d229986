/* The ring probe: an all-reduce on the best ring and in index order, and what one hop costs. */
#include "hardware/links/ring.h"
#include "model/json.h"
#include "source/probe/group/moves.h"

#include <stdlib.h>

/* Long enough that the launch is 1% of it. */
#define QUICK_STEP_SECONDS 1e-3
#define QUICK_REPEATS 3
#define FULL_REPEATS 5
#define CURVE_STEP 4

typedef struct {
    const GpuGroup *group;
    const Indices *order;
    const char *name; /* of the order */
    bool all_staged;  /* even the hops that have peer access */
    Mappings hops;
    int *runs; /* how many all-reduces this group has begun */
} RingRun;

typedef struct {
    double seconds, wall_seconds; /* the slowest rank's; NAN if the ring broke */
    double wrong;
} ReduceResult;

static ReduceResult reduce(const RingRun *run, size_t chunk_bytes)
{
    const GpuGroup *group = run->group;
    const Mapping *hops = run->hops.items;
    size_t count = run->hops.count;
    ++*run->runs;
    for (size_t i = 0; i < count; i++)
        group_send(group, hops[i].member, "reduce",
                   json_pack("{sosOsisIsisbsb}", "ranks", indices_to_json(run->order), "barrier",
                             json_object_get(hops[0].member->offer, "staging"), "run", *run->runs,
                             "chunk_bytes", (json_int_t)chunk_bytes, "repeats",
                             group->effort == EFFORT_FULL ? FULL_REPEATS : QUICK_REPEATS,
                             "staged_in", hops[(i + count - 1) % count].staged, "staged_out",
                             hops[i].staged));
    ReduceResult result = {0};
    size_t answered = 0, finished = 0;
    for (size_t i = 0; i < count; i++) {
        json_auto_t *reply = group_receive(group, hops[i].member);
        answered += reply != NULL;
        finished += member_known(reply, "seconds");
        result.seconds = fmax(result.seconds, member_number(reply, "seconds"));
        result.wall_seconds = fmax(result.wall_seconds, member_number(reply, "wall_seconds"));
        result.wrong += fmax(member_number(reply, "wrong"), 0);
    }
    if (group->take_turns)
        result.seconds = result.wall_seconds;
    if (answered == count && finished < count)
        report_incident(group->session->report, INCIDENT_UNAVAILABLE, NO_DEVICE, group->step,
                        "The all-reduce was given up, since a worker kept the others waiting.");
    return finished == count ? result : (ReduceResult){NAN, NAN, 0};
}

static size_t staged_hops(const RingRun *run)
{
    size_t count = 0;
    FOR_EACH(hop, run->hops)
        count += hop.staged;
    return count;
}

static size_t largest_chunk(const RingRun *run)
{
    const GpuGroup *group = run->group;
    double bytes = (double)group->bytes / run->order->count;
    if (staged_hops(run) > 0)
        bytes = fmin(bytes, group->staging_bytes / 2.0);
    AUTO_RING GpuRing expected = ring_predict(group->graph, run->order);
    if (group->effort != EFFORT_FULL)
        bytes = fmin(bytes, expected.bandwidth * 1e9 * QUICK_STEP_SECONDS);
    return (size_t)fmax(floor(bytes / PEER_GRAIN), 1) * PEER_GRAIN;
}

/* As nccl-tests defines it: what each hop carries, over the time. */
static double bus_bandwidth(const RingRun *run, size_t chunk_bytes, double seconds)
{
    return 2.0 * (run->order->count - 1) * chunk_bytes / seconds / 1e9;
}

static void measure_mapped_ring(const RingRun *run)
{
    const GpuGroup *group = run->group;
    size_t ranks = run->order->count, largest = largest_chunk(run);
    ReduceResult result = reduce(run, largest);
    if (!known(result.seconds))
        return;
    Measurement *bus = report_measure(group->session->report,
                                      run->all_staged ? FIGURE_COLLECTIVE_BUS_BANDWIDTH_STAGED
                                                      : FIGURE_COLLECTIVE_BUS_BANDWIDTH,
                                      NO_DEVICE, bus_bandwidth(run, largest, result.seconds));
    bus->devices = indices_copy(run->order);
    member_set_text(bus->params, "collective", "all_reduce");
    member_set_text(bus->params, "order", run->name);
    member_set_number(bus->details, "ranks", ranks);
    member_set_number(bus->details, "hosts", 1);
    member_set_number(bus->details, "largest_bytes", ranks * largest);
    member_set_number(bus->details, "staged_hops", staged_hops(run));
    member_set_number(bus->details, "by_wall_clock",
                      bus_bandwidth(run, largest, result.wall_seconds));

    double wrong = result.wrong;
    if (group->effort == EFFORT_FULL && !run->all_staged) {
        bus->x_unit = text_copy("B");
        for (size_t chunk = PEER_GRAIN; chunk < largest && known(result.seconds);
             chunk *= CURVE_STEP) {
            result = reduce(run, chunk);
            wrong += result.wrong;
            measurement_add_point(bus, ranks * chunk, bus_bandwidth(run, chunk, result.seconds));
        }
        measurement_add_point(bus, ranks * largest, bus->value);
    }
    member_set_number(bus->details, "wrong", wrong);
    if (wrong > 0) {
        AUTO_FREE char *gpus = indices_describe(&group->devices);
        group_wrong_data(group, NO_DEVICE, "An all-reduce over %s gave a wrong sum.", gpus);
    }
}

static void measure_order(RingRun run, const Indices *order)
{
    const GpuGroup *group = run.group;
    run.order = order;
    for (size_t i = 0; i < order->count; i++) {
        const GroupGpu *from = group_member(group, order->items[i]);
        const GroupGpu *to = group_member(group, order->items[(i + 1) % order->count]);
        bool staged = run.all_staged || !have_peer_access(from, to);
        LIST_ADD(run.hops, (Mapping){from, to, staged, false});
    }
    if (group_map(group, &run.hops))
        measure_mapped_ring(&run);
    free(run.hops.items);
}

static Indices present_devices(const GpuGroup *group)
{
    Indices devices = {0};
    FOR_EACH(member, group->members)
        if (group_gpu_alive(member))
            LIST_ADD(devices, member->index);
    indices_sort(&devices);
    return devices;
}

/* A ring that loses a worker is tried again without it. */
static void measure_ring(RingRun run)
{
    const GpuGroup *group = run.group;
    bool best = text_equal(run.name, "best");
    for (;;) {
        AUTO_INDICES Indices devices = present_devices(group);
        if (devices.count < 2)
            return;
        size_t measurements = group->session->report->measurements.count;
        AUTO_RING GpuRing ring = best ? ring_best(group->graph, &devices) : (GpuRing){0};
        measure_order(run, ring.order.count == devices.count ? &ring.order : &devices);
        AUTO_INDICES Indices left = present_devices(group);
        if (left.count == devices.count ||
            group->session->report->measurements.count > measurements)
            return;
    }
}

static const char *passes(const GraphPath *path)
{
    if (path->class == PATH_UNKNOWN || path->class == PATH_SAME_CARD)
        return NULL;
    return path->crosses_sockets ? "socket" : path->through_cpu ? "cpu" : "nothing";
}

/* The pair that should be fastest among those whose path passes this. */
static PeerPair example_hop(const GpuGroup *group, const char *what)
{
    PeerPair example = {0};
    double widest = 0;
    FOR_EACH(from, group->members)
        FOR_EACH(to, group->members) {
            GraphPath path = graph_path(group->graph, from->index, to->index);
            if (from != to && group_gpu_alive(from) && group_gpu_alive(to) &&
                text_equal(passes(&path), what) && path.bandwidth > widest) {
                example = (PeerPair){.actor = from, .peer = to};
                widest = path.bandwidth;
            }
        }
    return example;
}

static void measure_hop(const GpuGroup *group, const char *what)
{
    PeerPair hop = example_hop(group, what);
    if (!hop.actor)
        return;
    PeerPairs one = {&hop, 1};
    bool staged = !have_peer_access(hop.actor, hop.peer);
    pairs_map(group, &one, staged);
    pairs_run(group, &one, staged ? MOVE_STAGE : MOVE_COPY, false, 1);
    if (one.count == 0 || !known(hop.outcome.rate))
        return;
    Measurement *rate =
        report_measure(group->session->report, FIGURE_PEER_HOP, hop.actor->index, hop.outcome.rate);
    LIST_ADD(rate->devices, hop.peer->index);
    rate->spread = hop.outcome.spread;
    member_set_text(rate->params, "passes", what);
    member_set_text(rate->details, "route", staged ? "staged" : "direct");
}

static void measure_group(Session *session, Effort effort)
{
    AUTO_GROUP GpuGroup group = group_form(session, effort, PROBE_RING, true);
    int runs = 0;
    measure_ring((RingRun){.group = &group, .name = "best", .runs = &runs});
    measure_ring((RingRun){.group = &group, .name = "index", .runs = &runs});
    if (effort == EFFORT_FULL)
        measure_ring((RingRun){.group = &group, .name = "best", .all_staged = true, .runs = &runs});
    measure_hop(&group, "nothing");
    measure_hop(&group, "cpu");
    measure_hop(&group, "socket");
}

const ProbeCode ring_probe = {.measure_group = measure_group};
