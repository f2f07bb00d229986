/* The heaviest load that the device takes, held until heat and power limits show. */
#include "device/monitor.h"
#include "source/probe/arithmetic.h"

#define STEP_SECONDS 0.1
#define MOST_POINTS 120
/* For `bench sustained`, which names no duration. */
#define DEFAULT_SECONDS 10.0

typedef struct {
    Measurement *throughput, *clock, *power, *temperature;
} SustainedCurves;

/* Returns TFLOP/s, and reads the sensors into `state` meanwhile. */
static double run_step(ProbeRun *run, const Arithmetic *load, int launches, Facts *state)
{
    gpu_launch_timed(run->gpu, &load->launch, launches);
    monitor_read_state(run->worker->monitor, state);
    return launches * arithmetic_teraflop(load) / gpu_timer_seconds(run->gpu, LANE_MAIN);
}

static void add_points(const SustainedCurves *curves, double time, double throughput,
                       double clock_mhz, const Facts *state)
{
    time = round(time * 100) / 100;
    measurement_add_point(curves->throughput, time, probe_rounded(throughput, 4));
    measurement_add_point(curves->clock, time,
                          known(clock_mhz) ? clock_mhz : fact_number(state, FACT_SM_MHZ));
    measurement_add_point(curves->power, time, probe_rounded(fact_number(state, FACT_POWER_W), 3));
    measurement_add_point(curves->temperature, time, fact_number(state, FACT_TEMPERATURE_C));
}

static void record_throttle(ProbeRun *run, const Facts *state)
{
    fact_set(run->facts, FACT_SUSTAINED_THROTTLE, json_incref(fact_get(state, FACT_THROTTLE)));
}

static void measure(ProbeRun *run)
{
    bool tensor = !arithmetic_obstacle(run->gpu, ARITHMETIC_TENSOR);
    Arithmetic load;
    arithmetic_prepare(run, tensor ? ARITHMETIC_TENSOR : ARITHMETIC_FP32, &load);
    double each = probe_time_once(run->gpu, &load.launch);
    if (!(each > 0))
        return;
    int launches = (int)fmin(ceil(STEP_SECONDS / each), 500);

    SustainedCurves curves = {
        .throughput = probe_record_curve(run, FIGURE_SUSTAINED_THROUGHPUT),
        .clock = probe_record_curve(run, FIGURE_SUSTAINED_CLOCK),
        .power = probe_record_curve(run, FIGURE_SUSTAINED_POWER),
        .temperature = probe_record_curve(run, FIGURE_SUSTAINED_TEMPERATURE),
    };
    member_set_text(curves.throughput->details, "load", tensor ? "tensor" : "fp32");
    monitor_forget(run->worker->monitor);
    json_auto_t *state = json_object();
    double duration = run->seconds > 0 ? run->seconds : DEFAULT_SECONDS;
    double start = clock_seconds(), next_point = 0;
    for (double time = 0; time < duration && gpu_ok(run->gpu);) {
        double throughput = run_step(run, &load, launches, state);
        time = clock_seconds() - start;
        if (time < next_point && time < duration)
            continue;
        if (!arithmetic_verify(run, &load))
            break;
        add_points(&curves, time, throughput, arithmetic_clock_mhz(run, &load), state);
        next_point += duration / MOST_POINTS;
        record_throttle(run, state);
        probe_checkpoint_if_due(run);
    }
    record_throttle(run, state);
    monitor_forget(run->worker->monitor);
}

const ProbeCode sustained_probe = {.measure = measure};
