/* What probes share, apart from the sampler. */
#include "source/probe/probe.h"

#include "device/monitor.h"

/* Keeps the GPU busy for as long as its sensors take to read. */
#define OBSERVED_SECONDS 0.01
#define MOST_OBSERVED_LAUNCHES 200
/* A checkpoint idles the GPU for under a millisecond, which this makes negligible. */
#define CHECKPOINT_SECONDS 0.5
#define USUAL_BLOCK_THREADS 256

double probe_rounded(double value, int digits)
{
    if (!known(value) || value == 0)
        return value;
    double scale = pow(10, digits - 1 - floor(log10(fabs(value))));
    return round(value * scale) / scale;
}

Measurement *probe_record(ProbeRun *run, FigureId id, Estimate estimate)
{
    Measurement *measurement =
        report_measure(run->report, id, run->device, probe_rounded(estimate.value, 6));
    measurement->spread = probe_rounded(estimate.spread, 2);
    if (run->effort == EFFORT_CAREFUL)
        member_set_text(measurement->details, "effort", "careful");
    return measurement;
}

Measurement *probe_record_curve(ProbeRun *run, FigureId id)
{
    probe_checkpoint(run);
    return probe_record(run, id, (Estimate){NAN, NAN, 0});
}

void probe_checkpoint(const ProbeRun *run)
{
    worker_send_partial(run->worker, run->report);
}

void probe_checkpoint_if_due(const ProbeRun *run)
{
    if (run->report && run->worker && run->report->measurements.count > 0 &&
        clock_seconds() > run->worker->last_partial + CHECKPOINT_SECONDS)
        probe_checkpoint(run);
}

void probe_incident(ProbeRun *run, IncidentKind kind, const char *step, const char *format, ...)
{
    if (!gpu_ok(run->gpu))
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    report_incident(run->report, kind, run->device, step, "%s", message);
}

bool probe_verify(ProbeRun *run, bool correct, const char *step, const char *format, ...)
{
    if (correct)
        return gpu_ok(run->gpu);
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    probe_incident(run, INCIDENT_WRONG_DATA, step, "%s", message);
    return false;
}

size_t probe_fit(const ProbeRun *run, size_t wanted, size_t count)
{
    double most = fmin((double)run->worker->device_budget / count,
                       fact_number(run->gpu->facts, FACT_MAX_ALLOCATION_BYTES));
    return wanted <= most ? wanted : (size_t)fmax(0, most) / MIB * MIB;
}

unsigned probe_threads(const ProbeRun *run, Kernel kernel, unsigned wanted)
{
    int most = gpu_kernel_traits(run->gpu, kernel).max_threads;
    if (most <= 0 || wanted <= (unsigned)most)
        return wanted;
    unsigned threads = 1;
    while (threads * 2 <= (unsigned)most)
        threads *= 2;
    return threads;
}

Launch probe_launch_over(const ProbeRun *run, const char *module, const char *kernel, size_t items)
{
    Launch launch = {.kernel = gpu_kernel(run->gpu, module, kernel)};
    launch.threads = probe_threads(run, launch.kernel, USUAL_BLOCK_THREADS);
    launch.blocks = (items + launch.threads - 1) / launch.threads;
    return launch;
}

void probe_observe(ProbeRun *run, const Launch *launch, double launch_seconds)
{
    if (!(launch_seconds > 0))
        return;
    int count = (int)fmin(ceil(OBSERVED_SECONDS / launch_seconds), MOST_OBSERVED_LAUNCHES);
    /* Stopping a timer makes OpenCL start what is queued. */
    gpu_launch_timed(run->gpu, launch, count);
    if (gpu_ok(run->gpu))
        monitor_read_state(run->worker->monitor, run->facts);
    gpu_wait(run->gpu);
}
