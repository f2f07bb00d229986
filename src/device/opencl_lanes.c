/* The fp32 lanes in one of OpenCL's compute units, on AMD's and Intel's GPUs. A limit follows from
 * them, so only architectures are listed whose peak needs nothing but plain multiply-adds. */
#include "device/opencl_api.h"

/* From cl_amd_device_attribute_query and cl_intel_device_attribute_query. */
enum { QUERY_AMD_SIMDS = 0x4040, QUERY_AMD_SIMD_WIDTH = 0x4041, QUERY_INTEL_IP_VERSION = 0x4250 };

/* By how the device's name starts. A unit is 4 SIMDs of 16 lanes, or on RDNA 2 of 32. Where the
 * driver counts RDNA's work-group processors, it halves the units and doubles their SIMDs.
 * From gfx90a and gfx11 on, packed or dual-issued instructions may double the rate, or may not. */
static const char *const amd_targets[] = {
    "gfx900", "gfx906", /* GCN 5 */
    "gfx908",           /* CDNA 1 */
    "gfx101", "gfx103", /* RDNA 1 and 2 */
};

/* A unit is a vector engine, whose width no query gives. Earlier engines have half the register
 * space, which the chains of kernels/fma.cl may overflow. */
static const struct {
    unsigned architecture, release, lanes;
} intel_versions[] = {
    {12, 60, 16},
    {12, 61, 16}, /* Xe-HPC */
    {20, 1, 16},
    {20, 2, 16}, /* Xe2-HPG */
};

static double amd_lanes(cl_device_id id)
{
    char name[1024] = "";
    if (opencl_query(id, CL_DEVICE_NAME, name, sizeof name - 1))
        for (size_t i = 0; i < COUNT_OF(amd_targets); i++)
            if (text_starts_with(name, amd_targets[i]))
                return opencl_query_number(id, QUERY_AMD_SIMDS) *
                       opencl_query_number(id, QUERY_AMD_SIMD_WIDTH);
    return NAN;
}

static double intel_lanes(cl_device_id id)
{
    /* Older drivers pack the version otherwise, into bits that read as architecture 0. */
    cl_uint version = 0;
    if (opencl_query(id, QUERY_INTEL_IP_VERSION, &version, sizeof version))
        for (size_t i = 0; i < COUNT_OF(intel_versions); i++)
            if (intel_versions[i].architecture == version >> 22 &&
                intel_versions[i].release == (version >> 14 & 0xff))
                return intel_versions[i].lanes;
    return NAN;
}

void opencl_read_lanes(cl_device_id id, Facts *facts)
{
    const char *vendor = fact_text(facts, FACT_VENDOR);
    bool amd = text_equal(vendor, "amd");
    if (!amd && !text_equal(vendor, "intel"))
        return;
    double lanes = amd ? amd_lanes(id) : intel_lanes(id);
    if (fact_is_true(facts, FACT_INTEGRATED))
        fact_set_unknown(facts, FACT_FP32_LANES,
                         "an integrated GPU shares its power with the CPU, so they give no limit");
    else if (lanes > 0)
        fact_set_number(facts, FACT_FP32_LANES, lanes);
    else
        fact_set_unknown(facts, FACT_FP32_LANES,
                         "it is not known how many this architecture and driver keep busy");
}
