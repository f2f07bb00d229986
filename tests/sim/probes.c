/* The figures that check's probes would get on a simulated card. */
#include "model/json.h"
#include "sim/card.h"
#include "sim/fabric.h"
#include "sim/sim.h"
#include "source/probe/probe.h"
#include "worker/courtesy.h"

#define OPEN_SECONDS 0.3
#define CONTEXT_BYTES (400.0 * MIB)
/* Below this share of the rated clock, the SMs no longer keep the memory busy. */
#define CLOCK_THAT_FILLS_MEMORY 0.6
#define USUAL_FAR_NUMA_SHARE 0.9
#define PAGEABLE_RATE 11.0
#define QUEUED_US 3.5
#define BLOCKING_LAUNCH_FACTOR 2.6
#define CURVE_POINTS 60

typedef struct {
    Call *call;
    SimCard *card;
    Report *part;
    Facts *facts;
    const char *name;
    bool careful;
} Run;

static Measurement *record(const Run *run, const char *id, const char *unit, double value)
{
    int index = run->call->worker->index;
    const char *wrong = fact_text(run->card->spec, "wrong_data");
    value = with_noise(value * card_planted_scale(run->card, id));
    if (text_equal(wrong, id)) {
        report_incident(run->part, INCIDENT_WRONG_DATA, index, id, "Simulated words were wrong.");
        value = NAN;
    }
    Measurement *measurement = report_measure(run->part, id, index, unit, probe_rounded(value, 6));
    measurement->spread = number_or(machine()->spec, "noise", 0.002) / 2;
    fact_set_text(measurement->details, "effort", run->careful ? "careful" : NULL);
    return measurement;
}

static double own_time(const Run *run)
{
    return 1 - card_other(run->card, "time_share");
}

static CardState state_under(const Run *run, double load)
{
    CardState state = card_state(run->card, load, 1);
    card_write_state(run->card, &state, run->facts);
    fact_set_flag(run->facts, FACT_UNDER_LOAD, true);
    return state;
}

static void be_gentle(Worker *worker, Facts *facts)
{
    if (worker->force)
        return;
    worker->budget_bytes = fmin(worker->budget_bytes, GENTLE_BYTES);
    fact_set_flag(facts, FACT_GENTLE, true);
    fact_set_number(facts, FACT_BUDGET_BYTES, worker->budget_bytes);
}

static void run_timeslice(const Run *run)
{
    if (!card_is_nvidia_made(run->card)) {
        report_incident(run->part, INCIDENT_UNAVAILABLE, run->call->worker->index, run->name,
                        "Only on NVIDIA GPUs can a kernel read the clock.");
        return;
    }
    Measurement *lost = record(run, "time.lost", "share", 1 - own_time(run));
    fact_set_number(lost->details, "seconds", lost->value > 0 ? 0.2 : 0.04);
    if (lost->value > SHARED_TIME_LOST)
        be_gentle(run->call->worker, run->facts);
    report_measure(run->part, "sm.usable", run->call->worker->index, "SMs",
                   round(card_sm_count(run->card) * card_planted_scale(run->card, "sm.usable")));
}

static void run_bandwidth(const Run *run)
{
    static const struct {
        const char *id;
        double share;
    } kernels[] = {{"memory.read", 0.95},
                   {"memory.write", 0.95},
                   {"memory.copy", 0.9},
                   {"memory.triad", 0.92}};
    double clock =
        state_under(run, LOAD_MEMORY).sm_mhz / fact_number(run->card->rated, FACT_RATED_SM_MHZ);
    double peak =
        card_memory_rate(run->card) * fmin(1, clock / CLOCK_THAT_FILLS_MEMORY) * own_time(run);
    double bytes = fmin(2.0 * GIB, floor(run->call->worker->budget_bytes / 3 / MIB) * MIB);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        fact_set_number(record(run, kernels[i].id, "GB/s", peak * kernels[i].share)->details,
                        "buffer_bytes", bytes);
}

static double teraflops(const Run *run, double lanes, double mhz)
{
    return card_sm_count(run->card) * lanes * 2 * mhz / 1e6 * own_time(run);
}

static void record_arithmetic(const Run *run, const char *id, double lanes, double load)
{
    double mhz = state_under(run, load).sm_mhz;
    Measurement *rate = record(run, id, "TFLOP/s", teraflops(run, lanes, mhz));
    fact_set_number(rate->details, "clock_mhz", mhz);
    if (load == LOAD_TENSOR)
        fact_set_text(rate->details, "instruction",
                      fact_int(run->card->rated, FACT_CC_MAJOR, 0) == 9 ? "wgmma" : "wmma");
}

static void run_compute(const Run *run)
{
    const Facts *rated = run->card->rated;
    double lanes = 0.985 * fact_number(rated, "lanes");
    record_arithmetic(run, "compute.tensor", 0.93 * fact_number(rated, "tensor_lanes"),
                      LOAD_TENSOR);
    record_arithmetic(run, "compute.fp64", lanes / fact_number(rated, FACT_FP64_RATIO),
                      LOAD_ARITHMETIC);
    record_arithmetic(run, "compute.fp32", lanes, LOAD_ARITHMETIC);
    if (card_is_nvidia_made(run->card))
        record(run, "clock.sm", "MHz", fact_number(run->facts, FACT_SM_MHZ));
}

static void run_chase(const Run *run)
{
    double cycles = fact_number(run->card->rated, "latency_cycles");
    double mhz = card_state(run->card, LOAD_MEMORY, 1).sm_mhz;
    fact_set_number(record(run, "latency.dram", "ns", cycles / mhz * 1e3)->details, "cycles",
                    cycles);
}

static bool may_use_node(int node)
{
    const json_t *nodes = json_object_get(machine()->host, HOST_ALLOWED_NODES);
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (json_integer_value(json_array_get(nodes, i)) == node)
            return true;
    return !nodes;
}

static void record_copy(const Run *run, const char *id, double rate, int node, bool far)
{
    Measurement *copy = record(run, id, "GB/s", rate);
    fact_set_number(copy->details, "buffer_bytes", 64 * MIB);
    fact_set_number(copy->details, "numa_node", node);
    fact_set_text(copy->params, "numa", far ? "far" : NULL);
}

static double host_rate(const SimCard *card, bool both_ways)
{
    Flow each_way[2] = {0};
    flow_with_host(&each_way[0], card, true);
    flow_with_host(&each_way[1], card, false);
    flows_share(&(Flows){each_way, both_ways ? 2 : 1});
    return each_way[0].rate + each_way[1].rate;
}

static void run_copies(const Run *run)
{
    const SimCard *card = run->card;
    int far_node = (card->socket + 1) % fact_int(machine()->spec, "sockets", 1);
    double far_share = number_or(machine()->spec, "far_numa_share", USUAL_FAR_NUMA_SHARE);
    /* A process kept to the far node's CPUs gets its memory there. */
    int node = may_use_node(card->socket) ? card->socket : far_node;
    double share = node == card->socket ? 1 : far_share, pinned = host_rate(card, false);
    double pageable = 1 / (1 / (pinned * share) + 1 / PAGEABLE_RATE);
    record_copy(run, "host.to_device", pinned * share, node, false);
    record_copy(run, "host.from_device", pinned * share, node, false);
    record_copy(run, "host.both", host_rate(card, true) * share, node, false);
    record_copy(run, "host.to_device.pageable", pageable, node, false);
    record_copy(run, "host.from_device.pageable", pageable, node, false);
    if (far_node != card->socket && may_use_node(far_node)) {
        record_copy(run, "host.to_device", pinned * far_share, far_node, true);
        record_copy(run, "host.from_device", pinned * far_share, far_node, true);
    }
    fact_set_number(run->facts, FACT_PCIE_GEN, card_trained_link(card).gen);
    fact_set_number(run->facts, FACT_PCIE_WIDTH, card_trained_link(card).width);
    fact_set(run->facts, FACT_PCIE_PATH, card_pcie_path(card, true));
    fact_set_flag(run->facts, FACT_PCIE_UNDER_LOAD, true);
    fact_set_number(run->facts, FACT_PCIE_REPLAYS_IN_COPY, 0);
}

static void run_queue(const Run *run)
{
    const Facts *host = machine()->host;
    /* The scheduler finds a free CPU until nearly all are busy. */
    double crowding = fmax(0, number_or(host, HOST_CPU_BUSY, 0) - 0.9) * 5;
    double running = (1 - crowding) * fmin(1, fact_number(host, HOST_CPU_QUOTA));
    bool blocking =
        text_equal(fact_text(json_object_get(host, HOST_ENVIRONMENT), "CUDA_LAUNCH_BLOCKING"), "1");
    record(run, "launch.queued", "us",
           QUEUED_US * (blocking ? BLOCKING_LAUNCH_FACTOR : 1) / running);
    record(run, "launch.round_trip", "us", QUEUED_US * BLOCKING_LAUNCH_FACTOR / running);
    record(run, "cpu.wait", "share", 1 - running);
}

static Measurement *record_curve(const Run *run, const char *id, const char *unit)
{
    Measurement *curve = report_measure(run->part, id, run->call->worker->index, unit, NAN);
    curve->x_unit = text_copy("s");
    return curve;
}

static void run_sustained(const Run *run)
{
    double seconds = fact_number(run->call->arguments, "seconds");
    seconds = seconds > 0 ? seconds : 10;
    run->call->ends += seconds;
    bool tensor = fact_known(run->card->rated, "tensor_lanes");
    double lanes = 0.93 * fact_number(run->card->rated, tensor ? "tensor_lanes" : "lanes");
    Measurement *throughput = record_curve(run, "sustained.throughput", "TFLOP/s");
    Measurement *clock = record_curve(run, "sustained.clock", "MHz");
    Measurement *power = record_curve(run, "sustained.power", "W");
    Measurement *temperature = record_curve(run, "sustained.temperature", "C");
    fact_set_text(throughput->details, "load", tensor ? "tensor" : "fp32");
    json_auto_t *shares = json_object();
    for (int point = 1; point <= CURVE_POINTS; point++) {
        double time = probe_rounded(seconds * point / CURVE_POINTS, 4);
        CardState state = card_state(run->card, LOAD_SUSTAINED, time);
        measurement_add_point(throughput, time,
                              probe_rounded(with_noise(teraflops(run, lanes, state.sm_mhz)), 4));
        measurement_add_point(clock, time, state.sm_mhz);
        measurement_add_point(power, time, state.power_w);
        measurement_add_point(temperature, time, state.temperature_c);
        json_auto_t *reading = json_object();
        card_write_state(run->card, &state, reading);
        const char *reason;
        json_t *active;
        json_object_foreach(json_object_get(reading, FACT_THROTTLE), reason, active)
            fact_set_number(
                shares, reason,
                (number_or(shares, reason, 0) * (point - 1) + json_number_value(active)) / point);
    }
    if (json_object_size(shares) > 0)
        fact_set(run->facts, FACT_SUSTAINED_THROTTLE, json_incref(shares));
}

/* The seconds are of the order that each takes on a real card. */
static const struct {
    const char *name;
    void (*run)(const Run *run);
    double seconds;
} models[] = {
    {"timeslice", run_timeslice, 0.1}, {"bandwidth", run_bandwidth, 0.4},
    {"compute", run_compute, 0.3},     {"chase", run_chase, 0.1},
    {"copies", run_copies, 0.4},       {"queue", run_queue, 0.05},
    {"sustained", run_sustained, 0},
};

static json_t *finish(const SimCard *card, Report *part)
{
    size_t kept = 0;
    FOR_EACH(measurement, part->measurements) {
        if (known(measurement->value) || measurement->points.count > 0)
            part->measurements.items[kept++] = measurement;
        else
            measurement_free(measurement);
    }
    part->measurements.count = kept;
    plant_facts(card, part->devices.items[0]->facts);
    return report_to_json(part);
}

json_t *answer_probe(Call *call)
{
    const char *name = fact_text(call->arguments, "name");
    if (fails_at(call, call->worker->card->spec, name))
        return NULL;
    AUTO_REPORT Report *part = report_new(NULL);
    Run run = {
        .call = call,
        .card = call->worker->card,
        .part = part,
        .facts = report_add_device(part, call->worker->index, NULL)->facts,
        .name = name,
        .careful = fact_int(call->arguments, "effort", EFFORT_QUICK) == EFFORT_CAREFUL,
    };
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (text_equal(models[i].name, name)) {
            call->ends += models[i].seconds * (run.careful ? 3 : 1);
            models[i].run(&run);
            return finish(run.card, part);
        }
    trouble_set(call->trouble, INCIDENT_UNAVAILABLE, NULL, "The %s probe is not simulated.", name);
    return NULL;
}

json_t *answer_open(Call *call)
{
    Worker *worker = call->worker;
    AUTO_REPORT Report *seat =
        report_from_json(json_object_get(call->arguments, "report"), &call->trouble->error);
    if (!seat)
        return NULL;
    const Device *device = seat->devices.items[0];
    worker->card = card_by_ordinal(device->backend, fact_int(device->facts, FACT_ORDINAL, 0));
    worker->index = device->index;
    worker->force = fact_is_true(call->arguments, "force");
    call->ends += OPEN_SECONDS;
    if (fails_at(call, worker->card->spec, "open"))
        return NULL;

    AUTO_REPORT Report *part = report_new(NULL);
    Facts *facts = report_add_device(part, device->index, NULL)->facts;
    double free_bytes = fact_number(device->facts, FACT_MEMORY_BYTES) - CONTEXT_BYTES -
                        number_or(device->facts, FACT_MEMORY_USED_BYTES, 0);
    worker->budget_bytes = floor(fmax(free_bytes, 0) / 2);
    fact_set_number(facts, FACT_FREE_BYTES, fmax(free_bytes, 0));
    fact_set_number(facts, FACT_BUDGET_BYTES, worker->budget_bytes);
    if (courtesy_in_use(device->facts))
        be_gentle(worker, facts);
    return finish(worker->card, part);
}
