#include "device/cuda_api.h"
#include "device/discovery.h"

#include <stdlib.h>
#include <string.h>

#define COMPUTE_MODE_ATTRIBUTE 20
#define FLAG 0

/* By their CU_DEVICE_ATTRIBUTE_ number. */
static const struct {
    CUdevice_attribute attribute;
    FactId fact;
    double divisor;
} attributes[] = {
    {75, FACT_CC_MAJOR, 1},
    {76, FACT_CC_MINOR, 1},
    {16, FACT_SM_COUNT, 1},
    {13, FACT_RATED_SM_MHZ, 1000},
    {36, FACT_RATED_MEMORY_MHZ, 1000},
    {37, FACT_MEMORY_BUS_BITS, 1},
    {38, FACT_L2_BYTES, 1},
    {87, FACT_FP64_RATIO, 1},
    {10, FACT_WARP_SIZE, 1},
    {1, FACT_MAX_BLOCK_THREADS, 1},
    {39, FACT_MAX_SM_THREADS, 1},
    {106, FACT_MAX_SM_BLOCKS, 1},
    {82, FACT_SM_REGISTERS, 1},
    {81, FACT_SM_SHARED_BYTES, 1},
    {40, FACT_COPY_ENGINES, 1},
    {17, FACT_WATCHDOG, FLAG},
    {18, FACT_INTEGRATED, FLAG},
    {32, FACT_ECC_ENABLED, FLAG},
    {133, FACT_MPS, FLAG},
};

static void read_attributes(Facts *facts, CUdevice handle)
{
    int value = 0;
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        FactId fact = attributes[i].fact;
        bool read = cuda.device_attribute(&value, attributes[i].attribute, handle) == 0;
        if (read && attributes[i].divisor == FLAG)
            fact_set_flag(facts, fact, value != 0);
        else if (read && (value > 0 || fact == FACT_CC_MINOR))
            fact_set_number(facts, fact, value / attributes[i].divisor);
        else
            fact_set_unknown(facts, fact, "the CUDA driver does not report it");
    }
    if (cuda.device_attribute(&value, COMPUTE_MODE_ATTRIBUTE, handle) == 0)
        fact_set_text(facts, FACT_COMPUTE_MODE, compute_mode_name((unsigned)value));
}

static void describe_device(Report *report, int ordinal, Trouble *trouble)
{
    CUdevice handle = 0;
    char name[256] = "", bus_id[32] = "";
    if (!cuda_check(trouble, cuda.device_get(&handle, ordinal), "find a GPU") ||
        !cuda_check(trouble, cuda.device_name(name, sizeof name, handle), "name a GPU"))
        return;
    Device *device = report_add_device(report, ordinal, name);
    if (cuda.device_bus_id(bus_id, sizeof bus_id, handle) == 0)
        device->bus_id = bus_id_normalize(bus_id);
    CUuuid uuid;
    if (cuda.device_uuid && cuda.device_uuid(&uuid, handle) == 0)
        device->uuid = uuid_text((const unsigned char *)uuid.bytes);

    fact_set_text(device->facts, FACT_VENDOR, "nvidia");
    fact_set_flag(device->facts, FACT_HAS_FP64, true);
    size_t bytes = 0;
    if (cuda.device_memory(&bytes, handle) == 0)
        fact_set_number(device->facts, FACT_MEMORY_BYTES, bytes);
    read_attributes(device->facts, handle);

    /* A slice is named like "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
    const char *slice = strstr(name, " MIG ");
    if (slice) {
        fact_set_flag(device->facts, FACT_MIG_ENABLED, true);
        fact_set_text(device->facts, FACT_MIG_PROFILE, slice + strlen(" MIG "));
    }
}

void cuda_discover(Report *report, Trouble *trouble)
{
    int count = 0, version = 0;
    if (!cuda_start(trouble)) {
        if (cuda_sees_no_gpu() && getenv("CUDA_VISIBLE_DEVICES")) {
            report_incident(report, trouble->kind, NO_DEVICE, "cuda", "%s", trouble->error.message)
                ->advice = text_copy("CUDA_VISIBLE_DEVICES is set; check that it names a GPU.");
            *trouble = (Trouble){0};
        }
        return;
    }
    if (!cuda_check(trouble, cuda.device_count(&count), "count the GPUs"))
        return;
    if (cuda.driver_version(&version) == 0) {
        AUTO_FREE char *text = text_format("%d.%d", version / 1000, version % 1000 / 10);
        fact_set_text(report->host, HOST_CUDA_VERSION, text);
    }
    for (int ordinal = 0; ordinal < count; ordinal++) {
        /* One bad GPU does not hide the others. */
        Trouble own = {0};
        describe_device(report, ordinal, &own);
        if (troubled(&own))
            trouble_record(&own, report, NO_DEVICE, "cuda");
    }
}
