#include "trace/records.h"

#include "trace/activities.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define UUID_BYTES 16
#define THREAD_SLOTS 256
#define NAME_SLOTS 16384
#define PAGING_PAUSE_NS 200000
/* Reading two clocks in turn is good to about a microsecond; more than this is a clock being set.
 */
#define CLOCK_STEP_NS 1000000

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static uint64_t sent_names[NAME_SLOTS];
static int64_t clock_offset;

static _Atomic uint64_t threads[THREAD_SLOTS]; /* pthreads' number above the kernel's */

RecordClues record_clues;

static bool write_text(TraceRing *ring, RingEvent event, const char *text)
{
    return ring_write(ring, event, text, text ? strnlen(text, TRACE_TEXT_LIMIT) : 0);
}

bool records_send(TraceRing *ring, RingEvent event, const char *text)
{
    pthread_mutex_lock(&writing);
    bool written = write_text(ring, event, text);
    pthread_mutex_unlock(&writing);
    return written;
}

static bool describe_device(TraceRing *ring, void *driver, int ordinal)
{
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_uuid)(unsigned char *, int) = dlsym(driver, "cuDeviceGetUuid_v2");
    if (!get_uuid)
        get_uuid = dlsym(driver, "cuDeviceGetUuid");
    int device;
    unsigned char uuid[UUID_BYTES];
    char text[TRACE_TEXT_LIMIT] = "", *name = text + 2 * sizeof uuid + 1;
    if (!get_device || !get_name || !get_uuid || get_device(&device, ordinal) != 0 ||
        get_uuid(uuid, device) != 0)
        return false;
    for (size_t i = 0; i < sizeof uuid; i++)
        snprintf(text + 2 * i, 4, "%02x ", uuid[i]);
    return get_name(name, (int)(text + sizeof text - 1 - name), device) == 0 &&
           records_send(ring, (RingEvent){.kind = EVENT_DEVICE, .ordinal = ordinal}, text);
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

/* The job has called cuInit already, and a second call only gives the same result. */
void records_describe_failure(TraceRing *ring)
{
    void *driver = ring->start_error ? NULL : loaded_library("libcuda.so");
    int (*start)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    if (start)
        ring->start_error = start(0);
}

static _Atomic uint64_t *thread_slot(uint32_t number)
{
    return &threads[number * UINT32_C(0x9e3779b1) >> 24];
}

void records_meet_thread(void)
{
    uint32_t number = (uint32_t)pthread_self();
    *thread_slot(number) = (uint64_t)number << 32 | (uint32_t)syscall(SYS_gettid);
}

static uint32_t kernel_thread(uint32_t number)
{
    uint64_t both = *thread_slot(number);
    return both >> 32 == number ? (uint32_t)both : number;
}

int64_t monotonic_ns(void)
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
    if (cupti.cuptiGetTimestamp(&theirs) != CUPTI_OK)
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
    if (*slot == id)
        return true;
    if (!write_text(ring, (RingEvent){.kind = EVENT_NAME, .name_id = id}, name))
        return false;
    *slot = id;
    if (strstr(name, "_align1") || strstr(name, "_align2") || strstr(name, "_align4"))
        record_clues.misaligned_products = true;
    if (strstr(name, "AllocManaged") || strstr(name, "MallocManaged"))
        record_clues.manages_memory = true;
    return true;
}

/* `name` may be NULL. */
static void send_span(TraceRing *ring, RingEvent event, const char *name)
{
    /* Work that had not ended at the last flush has no times. */
    if (event.start == 0 || event.end < event.start)
        return;
    event.start = (int64_t)((uint64_t)event.start + (uint64_t)clock_offset);
    event.end = (int64_t)((uint64_t)event.end + (uint64_t)clock_offset);
    event.name_id = name ? id_of_name(name) : 0;
    if (event.end > record_clues.last_end && event.end <= monotonic_ns())
        record_clues.last_end = event.end;
    if ((name && !send_name(ring, event.name_id, name)) || !write_text(ring, event, NULL))
        ring->dropped++;
}

#define SPAN_OF(record) .start = (int64_t)(record)->start, .end = (int64_t)(record)->end

static RingEvent kernel_event(const KernelRecord *kernel)
{
    return (RingEvent){
        .kind = EVENT_KERNEL,
        SPAN_OF(kernel),
        .ordinal = kernel->device,
        .size = (uint64_t)kernel->grid[0] * (uint64_t)kernel->grid[1] * (uint64_t)kernel->grid[2],
        .threads = (uint16_t)(kernel->block[0] * kernel->block[1] * kernel->block[2]),
        .registers = kernel->registers,
        .shared_bytes = (uint32_t)(kernel->static_shared + kernel->dynamic_shared),
        .correlation = kernel->correlation,
        .queue = kernel->stream,
    };
}

static RingEvent copy_event(const CopyRecord *copy)
{
    RingEvent event = {.kind = EVENT_LOCAL_COPY,
                       SPAN_OF(copy),
                       .ordinal = copy->device,
                       .size = copy->bytes,
                       .correlation = copy->correlation,
                       .queue = copy->stream};
    switch (copy->kind == ACTIVITY_FILL ? 0 : copy->direction) {
    case DIRECTION_HOST_TO_DEVICE:
    case DIRECTION_HOST_TO_ARRAY:
        event.kind = EVENT_TO_DEVICE;
        event.pageable = copy->source_memory == MEMORY_PAGEABLE;
        break;
    case DIRECTION_DEVICE_TO_HOST:
    case DIRECTION_ARRAY_TO_HOST:
        event.kind = EVENT_FROM_DEVICE;
        event.pageable = copy->target_memory == MEMORY_PAGEABLE;
        break;
    case DIRECTION_PEER:
        event.kind = EVENT_PEER_COPY;
        break;
    case DIRECTION_HOST_TO_HOST:
        event.start = 0;
        break;
    default:
        break;
    }
    if (copy->kind == ACTIVITY_PEER_COPY) {
        event.kind = EVENT_PEER_COPY;
        event.correlation = ((const PeerCopyRecord *)copy)->correlation;
    }
    return event;
}

static RingEvent paging_event(const PagingRecord *move)
{
    bool in = move->direction == PAGING_TO_DEVICE;
    return (RingEvent){.kind = in                               ? EVENT_PAGE_IN
                               : move->cause == PAGING_EVICTION ? EVENT_PAGE_OUT
                                                                : EVENT_FROM_DEVICE,
                       SPAN_OF(move),
                       .ordinal = in ? move->target : move->source,
                       .size = move->bytes};
}

/* Pages move in hundreds of thousands a second, so those that follow closely are sent as one. */
static RingEvent paging[EVENT_PAGE_OUT + 1];

static void gather_paging(TraceRing *ring, RingEvent move)
{
    RingEvent *run = &paging[move.kind];
    if (run->start && move.ordinal == run->ordinal && move.start >= run->start &&
        move.start - run->end < PAGING_PAUSE_NS) {
        run->end = move.end > run->end ? move.end : run->end;
        run->size += move.size;
        return;
    }
    send_span(ring, *run, NULL);
    *run = move;
}

/* Returns the record's correlation, or 0. */
static uint32_t forward(TraceRing *ring, const ActivityRecord *record)
{
    RingEvent event = {0};
    const char *name = NULL;
    const CallRecord *call = (const CallRecord *)record;
    switch (record->kind) {
    case ACTIVITY_KERNEL:
        event = kernel_event((const KernelRecord *)record);
        name = ((const KernelRecord *)record)->name;
        break;
    case ACTIVITY_COPY:
    case ACTIVITY_PEER_COPY:
    case ACTIVITY_FILL:
        event = copy_event((const CopyRecord *)record);
        break;
    case ACTIVITY_PAGING:
        gather_paging(ring, paging_event((const PagingRecord *)record));
        break;
    case ACTIVITY_CALL:
        name = activities_call_name(call->function);
        if (name)
            event = (RingEvent){.kind = EVENT_CALL,
                                SPAN_OF(call),
                                .size = call->result,
                                .correlation = call->correlation,
                                .queue = kernel_thread(call->thread)};
        break;
    case ACTIVITY_SERIAL_KERNEL:
        break;
    }
    send_span(ring, event, name);
    return event.correlation;
}

static void send_stack(TraceRing *ring, const CallStack *caller, uint32_t correlation)
{
    RingEvent event = {.kind = EVENT_STACK,
                       .start = caller->at,
                       .end = caller->at,
                       .correlation = correlation,
                       .queue = (uint32_t)caller->thread};
    if (caller->depth > 0 && correlation &&
        !ring_write(ring, event, caller->addresses, caller->depth * sizeof *caller->addresses))
        ring->dropped++;
}

void records_forward(TraceRing *ring, uint8_t *buffer, size_t valid_bytes, const CallStack *caller)
{
    pthread_mutex_lock(&writing);
    align_clocks();
    ActivityRecord *record = NULL;
    for (bool first = true;
         cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_OK;
         first = false) {
        uint32_t correlation = forward(ring, record);
        if (first)
            send_stack(ring, caller, correlation);
    }
    for (EventKind kind = 0; kind <= EVENT_PAGE_OUT; kind++)
        gather_paging(ring, (RingEvent){.kind = kind});
    pthread_mutex_unlock(&writing);
}
