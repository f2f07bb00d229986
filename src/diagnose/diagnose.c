#include "diagnose/diagnose.h"

#include "diagnose/causes.h"
#include "diagnose/topology/plan.h"
#include "diagnose/verdict.h"
#include "hardware/limits.h"

/* The older instruction cannot keep the tensor cores of Hopper and later busy. */
static double tensor_limit(const Device *device, const Measurement *measurement)
{
    int capability = limit_compute_capability(device);
    bool older = text_equal(fact_text(measurement->details, "instruction"), "wmma");
    return older && capability >= 90 ? NAN : limit_tensor(device);
}

static double limit_of(const Device *device, const Measurement *measurement)
{
    const char *id = measurement->id;
    if (text_equal(measurement->unit, "GB/s")) {
        if (text_starts_with(id, "memory."))
            return limit_memory(device);
        if (text_equal(id, "host.both"))
            return 2 * limit_host_link(device);
        if (text_starts_with(id, "host.to_device") || text_starts_with(id, "host.from_device"))
            return limit_host_link(device);
    }
    if (text_equal(id, "compute.fp32"))
        return limit_fp32(device);
    if (text_equal(id, "compute.fp64"))
        return limit_fp64(device);
    if (text_equal(id, "compute.tensor"))
        return tensor_limit(device, measurement);
    return text_equal(id, "clock.sm") ? limit_sm_mhz(device) : NAN;
}

static void fill_limits(Report *report)
{
    FOR_EACH(measurement, report->measurements) {
        const Device *device = measurement->devices.count == 1
                                   ? report_device(report, measurement->devices.items[0])
                                   : NULL;
        measurement->limit = device ? limit_of(device, measurement) : NAN;
    }
}

void diagnose(Report *report)
{
    diagnosis_clear(&report->diagnosis);
    topology_plan(report);
    fill_limits(report);
    for (const Family *const *family = families; *family; family++)
        (*family)->judge(report, &report->diagnosis);
    verdict_conclude(report, &report->diagnosis);
}
