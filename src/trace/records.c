#include "trace/records.h"

#include "trace/cupti_loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

/* From CUDA 11 to 13 each new version of these records only added members at the end, and CUPTI
 * itself steps from one record to the next. So the oldest form reads them all. */
typedef CUpti_ActivityKernel4 KernelRecord;
typedef CUpti_ActivityMemcpy CopyRecord;
typedef CUpti_ActivityMemcpyPtoP PeerCopyRecord;
typedef CUpti_ActivityMemset FillRecord;

#define NAME_SLOTS 16384
/* Reading two clocks in turn is good to about a microsecond; more than this is a clock being set.
 */
#define CLOCK_STEP_NS 1000000

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static uint64_t sent_names[NAME_SLOTS];
static int64_t clock_offset;

static bool describe_device(TraceRing *ring, void *driver, int ordinal)
{
    CUresult (*get_device)(CUdevice *, int) = dlsym(driver, "cuDeviceGet");
    CUresult (*get_name)(char *, int, CUdevice) = dlsym(driver, "cuDeviceGetName");
    CUresult (*get_uuid)(CUuuid *, CUdevice) = dlsym(driver, "cuDeviceGetUuid_v2");
    if (!get_uuid)
        get_uuid = dlsym(driver, "cuDeviceGetUuid");
    CUdevice device;
    CUuuid uuid;
    char text[256] = "", *name = text + 2 * sizeof uuid.bytes + 1;
    if (!get_device || !get_name || !get_uuid || get_device(&device, ordinal) != CUDA_SUCCESS ||
        get_uuid(&uuid, device) != CUDA_SUCCESS)
        return false;
    for (size_t i = 0; i < sizeof uuid.bytes; i++)
        snprintf(text + 2 * i, 4, "%02x ", (unsigned char)uuid.bytes[i]);
    if (get_name(name, (int)(text + sizeof text - 1 - name), device) != CUDA_SUCCESS)
        return false;
    pthread_mutex_lock(&writing);
    bool written = ring_write(ring, (TraceEvent){.kind = EVENT_DEVICE, .ordinal = ordinal}, text);
    pthread_mutex_unlock(&writing);
    return written;
}

bool records_describe_devices(TraceRing *ring)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return false;
    int count = 0;
    while (count < TRACE_MAX_ORDINALS && describe_device(ring, driver, count))
        count++;
    dlclose(driver);
    return count > 0;
}

static int64_t monotonic_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The offset is kept between steps, since jitter would show as gaps between kernels. */
static void align_clocks(void)
{
    uint64_t theirs;
    int64_t before = monotonic_ns();
    if (cupti.cuptiGetTimestamp(&theirs) != CUPTI_SUCCESS)
        return;
    int64_t lowest = before - (int64_t)theirs, highest = monotonic_ns() - (int64_t)theirs;
    if (clock_offset < lowest - CLOCK_STEP_NS || clock_offset > highest + CLOCK_STEP_NS)
        clock_offset = lowest;
}

/* FNV-1a, so that a name has one id in every process. */
static uint64_t id_of_name(const char *name)
{
    uint64_t id = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        id = (id ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return id;
}

/* A name that loses its slot is simply sent again. */
static bool send_name(TraceRing *ring, uint64_t id, const char *name)
{
    uint64_t *slot = &sent_names[id % NAME_SLOTS];
    if (*slot != id && ring_write(ring, (TraceEvent){.kind = EVENT_NAME, .name_id = id}, name))
        *slot = id;
    return *slot == id;
}

static void send_span(TraceRing *ring, TraceEvent event, uint64_t start, uint64_t end)
{
    /* Work that had not ended at the last flush has no times. */
    if (start == 0 || end < start)
        return;
    event.start = (int64_t)(start + (uint64_t)clock_offset);
    event.end = (int64_t)(end + (uint64_t)clock_offset);
    if (!ring_write(ring, event, NULL))
        ring->dropped++;
}

static void forward_kernel(TraceRing *ring, const KernelRecord *kernel)
{
    const char *name = kernel->name ? kernel->name : "";
    TraceEvent event = {
        .kind = EVENT_KERNEL,
        .ordinal = kernel->deviceId,
        .name_id = id_of_name(name),
        .size = (uint64_t)kernel->gridX * (uint64_t)kernel->gridY * (uint64_t)kernel->gridZ,
        .threads = (uint16_t)(kernel->blockX * kernel->blockY * kernel->blockZ),
        .registers = kernel->registersPerThread,
        .shared_bytes = (uint32_t)(kernel->staticSharedMemory + kernel->dynamicSharedMemory),
    };
    if (send_name(ring, event.name_id, name))
        send_span(ring, event, kernel->start, kernel->end);
    else
        ring->dropped++;
}

static void forward_copy(TraceRing *ring, const CopyRecord *copy)
{
    TraceEvent event = {.kind = EVENT_LOCAL_COPY, .ordinal = copy->deviceId, .size = copy->bytes};
    switch (copy->copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        event.kind = EVENT_TO_DEVICE;
        event.pageable = copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
        break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        event.kind = EVENT_FROM_DEVICE;
        event.pageable = copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
        break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        event.kind = EVENT_PEER_COPY;
        break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return;
    default:
        break;
    }
    send_span(ring, event, copy->start, copy->end);
}

static void forward(TraceRing *ring, const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        forward_kernel(ring, (const KernelRecord *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        forward_copy(ring, (const CopyRecord *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const PeerCopyRecord *copy = (const PeerCopyRecord *)record;
        TraceEvent event = {
            .kind = EVENT_PEER_COPY, .ordinal = copy->deviceId, .size = copy->bytes};
        send_span(ring, event, copy->start, copy->end);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const FillRecord *fill = (const FillRecord *)record;
        TraceEvent event = {
            .kind = EVENT_LOCAL_COPY, .ordinal = fill->deviceId, .size = fill->bytes};
        send_span(ring, event, fill->start, fill->end);
    }
}

void records_forward(TraceRing *ring, uint8_t *buffer, size_t valid_bytes)
{
    pthread_mutex_lock(&writing);
    align_clocks();
    CUpti_Activity *record = NULL;
    while (cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS)
        forward(ring, record);
    pthread_mutex_unlock(&writing);
}
