#include "diagnose/diagnose.h"

#include "diagnose/causes.h"
#include "diagnose/topology/plan.h"
#include "diagnose/verdict.h"
#include "hardware/limits.h"

/* The older instruction cannot keep the tensor cores of Hopper and later busy. */
static double tensor_limit(const Device *device, const Measurement *measurement)
{
    int capability = limit_compute_capability(device);
    bool older = text_equal(member_text(measurement->details, "instruction"), "wmma");
    return older && capability >= 90 ? NAN : limit_tensor(device);
}

static double limit_of(const Device *device, const Measurement *measurement)
{
    switch (figure_catalog[measurement->figure].limit) {
    case LIMIT_MEMORY:
        return limit_memory(device);
    case LIMIT_FP32:
        return limit_fp32(device);
    case LIMIT_FP64:
        return limit_fp64(device);
    case LIMIT_TENSOR:
        return tensor_limit(device, measurement);
    case LIMIT_SM_CLOCK:
        return limit_sm_mhz(device);
    case LIMIT_HOST_LINK:
        return limit_host_link(device);
    case LIMIT_HOST_LINK_BOTH_WAYS:
        return 2 * limit_host_link(device);
    case LIMIT_NONE:
        break;
    }
    return NAN;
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
    report->diagnosis.plan = topology_plan(report);
    fill_limits(report);
    for (const Family *const *family = families; *family; family++)
        (*family)->judge(report, &report->diagnosis);
    verdict_conclude(report, &report->diagnosis);
}
