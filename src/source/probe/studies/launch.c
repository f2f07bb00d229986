/* What a launch and a block cost, and what three timers make of the same kernel. */
#include "source/probe/studies/common.h"

#define GRAPH_KERNELS 256
#define LONGEST_KERNEL 4e-3
#define LAUNCH_POINT_SECONDS 0.008

/* A kernel whose last block writes `stamp`. */
typedef struct {
    Launch launch;
    Buffer result;
    uint32_t last_block, stamp;
} StampKernel;

static void prepare_stamp(ProbeRun *run, StampKernel *kernel, size_t blocks)
{
    kernel->last_block = (uint32_t)blocks - 1;
    kernel->stamp++;
    kernel->launch = (Launch){gpu_kernel(run->gpu, "study_launch", "k_sign"), blocks, 32,
                              .arguments = {ARGUMENT(kernel->result.handle),
                                            ARGUMENT(kernel->last_block), ARGUMENT(kernel->stamp)}};
}

static bool was_stamped(ProbeRun *run, const StampKernel *kernel)
{
    return study_verify(run, study_read_word(run->gpu, kernel->result, 0) == kernel->stamp,
                        "An almost empty kernel");
}

static double time_graph(Gpu *gpu, void *context)
{
    const LaunchGraph *graph = context;
    double began = clock_seconds();
    gpu_graph_launch(gpu, *graph);
    gpu_wait(gpu);
    return (clock_seconds() - began) / GRAPH_KERNELS;
}

static LaunchGraph capture_graph(Gpu *gpu, StampKernel *kernel)
{
    gpu_graph_begin(gpu);
    for (int i = 0; i < GRAPH_KERNELS; i++) {
        kernel->stamp++;
        gpu_launch(gpu, &kernel->launch);
    }
    return gpu_graph_end(gpu);
}

static void measure_graph(ProbeRun *run, StampKernel *kernel)
{
    Gpu *gpu = run->gpu;
    if (!gpu_can(gpu, CAN_GRAPH)) {
        probe_incident(run, INCIDENT_UNAVAILABLE, figure_catalog[FIGURE_LAUNCH_GRAPH].id,
                       "Launches in a graph are left out: they need CUDA 11.4 or later.");
        return;
    }
    prepare_stamp(run, kernel, 1);
    LaunchGraph graph = capture_graph(gpu, kernel);
    if (!graph.handle)
        return;
    Estimate time = probe_sample(run, time_graph, &graph, 4 * LAUNCH_POINT_SECONDS);
    gpu_graph_release(gpu, graph);
    if (was_stamped(run, kernel))
        member_set_number(
            probe_record(run, FIGURE_LAUNCH_GRAPH, estimate_scaled(time, 1e6))->details, "kernels",
            GRAPH_KERNELS);
}

static void measure_blocks(ProbeRun *run, StampKernel *kernel)
{
    Measurement *curve = probe_record_curve(run, FIGURE_LAUNCH_BLOCKS);
    for (size_t blocks = 1; blocks <= 1 << 20; blocks *= 4) {
        prepare_stamp(run, kernel, blocks);
        Estimate time = probe_time_launch(run, &kernel->launch, LAUNCH_POINT_SECONDS);
        if (!was_stamped(run, kernel))
            return;
        study_add_point(curve, blocks, time.value * 1e6);
        if (time.value > LONGEST_KERNEL)
            return;
    }
}

/* A kernel whose length is set by `steps`. */
typedef struct {
    Launch launch;
    Buffer result;
    uint32_t steps;
} BusyKernel;

static bool reached_its_value(ProbeRun *run, const BusyKernel *busy)
{
    uint32_t value = 1;
    for (uint32_t step = 0; step < busy->steps; step++)
        value = (value ^ value >> 7) * 0x2c1b3c6dU + step;
    return study_verify(run, study_read_word(run->gpu, busy->result, 0) == value, "A timed kernel");
}

static double time_inside(Gpu *gpu, void *context)
{
    BusyKernel *busy = context;
    gpu_launch(gpu, &busy->launch);
    return study_read_word(gpu, busy->result, 1) * 1e-9;
}

static double time_without_waiting(Gpu *gpu, void *launch)
{
    double began = clock_seconds();
    gpu_launch(gpu, launch);
    double seconds = clock_seconds() - began;
    gpu_wait(gpu);
    return seconds;
}

/* The true length of a step, from a kernel so long that launching it counts for nothing. */
static double seconds_a_step(ProbeRun *run, BusyKernel *busy)
{
    busy->steps = 1 << 16;
    while (busy->steps < 1 << 26 &&
           probe_sample(run, study_time_by_events, &busy->launch, 0).value < LONGEST_KERNEL)
        busy->steps *= 2;
    return probe_time_launch(run, &busy->launch, 4 * LAUNCH_POINT_SECONDS).value / busy->steps;
}

static void measure_timers(ProbeRun *run, Buffer result)
{
    BusyKernel busy = {.result = result};
    busy.launch = (Launch){gpu_kernel(run->gpu, "study_launch", "k_busy"), 1, 1,
                           .arguments = {ARGUMENT(result.handle), ARGUMENT(busy.steps)}};
    struct {
        const char *name;
        Trial *trial;
        void *context;
        Measurement *curve;
    } timers[] = {
        {"host", study_time_on_host, &busy.launch, NULL},
        {"events", study_time_by_events, &busy.launch, NULL},
        {"no-wait", time_without_waiting, &busy.launch, NULL},
        {"inside", time_inside, &busy, NULL},
    };
    size_t count = COUNT_OF(timers);
    if (!gpu_has_timers(run->gpu)) {
        count--;
        probe_incident(run, INCIDENT_UNAVAILABLE, figure_catalog[FIGURE_LAUNCH_TIMER].id,
                       "Timing from inside is left out: this device's kernels have no clock.");
    }
    for (size_t i = 0; i < count; i++) {
        timers[i].curve = probe_record_curve(run, FIGURE_LAUNCH_TIMER);
        member_set_text(timers[i].curve->params, "timer", timers[i].name);
    }

    double step = seconds_a_step(run, &busy);
    for (int doubling = -2; step > 0 && ldexp(1e-6, doubling) < 1.5 * LONGEST_KERNEL; doubling++) {
        busy.steps = (uint32_t)fmin(ceil(ldexp(1e-6, doubling) / step), 1 << 26);
        double seconds[COUNT_OF(timers)];
        for (size_t i = 0; i < count; i++)
            seconds[i] =
                probe_sample(run, timers[i].trial, timers[i].context, LAUNCH_POINT_SECONDS / 2)
                    .value;
        if (!reached_its_value(run, &busy))
            return;
        for (size_t i = 0; i < count; i++)
            study_add_point(timers[i].curve, busy.steps * step * 1e6, seconds[i] * 1e6);
    }
}

static void measure(ProbeRun *run)
{
    /* check's probe gives the queued launch and the round trip. */
    probe_code[PROBE_QUEUE]->measure(run);
    probe_checkpoint(run);
    StampKernel kernel = {.result = data_buffer(run, 2 * sizeof(uint32_t), 0)};
    measure_graph(run, &kernel);
    measure_blocks(run, &kernel);
    measure_timers(run, kernel.result);
}

const ProbeCode launch_probe = {.measure = measure};
