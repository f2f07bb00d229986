/* Stands in for libcupti's activity interface. STANDIN_CUPTI_VERSION sets the version, and
 * STANDIN_CUPTI_ERROR makes subscribing fail with that code. */
#include "cupti_standin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *lent;
static size_t capacity, used;
static _Atomic size_t lost;
static _Atomic uint64_t enabled;
static _Atomic unsigned flushes;
static _Atomic bool subscribed;

static unsigned setting(const char *name, unsigned usual)
{
    const char *value = getenv(name);
    return value ? (unsigned)strtoul(value, NULL, 10) : usual;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = setting("STANDIN_CUPTI_VERSION", CUPTI_API_VERSION);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *timestamp = STANDIN_CLOCK_AHEAD_NS + now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber,
                           __attribute__((unused)) CUpti_CallbackFunc callback,
                           __attribute__((unused)) void *userdata)
{
    *subscriber = NULL;
    CUptiResult refusal = setting("STANDIN_CUPTI_ERROR", CUPTI_SUCCESS);
    if (refusal == CUPTI_SUCCESS && atomic_exchange(&subscribed, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return refusal;
}

CUptiResult cuptiUnsubscribe(__attribute__((unused)) CUpti_SubscriberHandle subscriber)
{
    subscribed = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    static const char *const names[] = {
        [CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020] = "cudaGetDevice_v3020",
        [CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020] = "cudaDeviceSynchronize_v3020",
        [CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000] = "cudaLaunchKernel_v7000",
    };
    bool listed = domain == CUPTI_CB_DOMAIN_RUNTIME_API && cbid < sizeof names / sizeof *names;
    *name = listed ? names[cbid] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityEnableRuntimeApi(__attribute__((unused)) CUpti_CallbackId cbid,
                                          __attribute__((unused)) uint8_t enable)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL && enabled >> CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL & 1)
        return CUPTI_ERROR_NOT_COMPATIBLE;
    enabled |= UINT64_C(1) << kind;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled &= ~(UINT64_C(1) << kind);
    return CUPTI_SUCCESS;
}

/* Each record follows its size, since only CUPTI knows how long its version is. */
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + ((size_t *)*record)[-1] : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)(next + sizeof(size_t));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(__attribute__((unused)) CUcontext context,
                                              __attribute__((unused)) uint32_t streamId,
                                              size_t *dropped)
{
    *dropped = atomic_exchange(&lost, 0);
    return CUPTI_SUCCESS;
}

static void deliver(void)
{
    if (lent)
        complete(NULL, 0, lent, capacity, used);
    lent = NULL;
    capacity = used = 0;
}

CUptiResult cuptiActivityFlushAll(__attribute__((unused)) uint32_t flag)
{
    pthread_mutex_lock(&lock);
    flushes++;
    deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

void standin_record(const void *record, size_t size)
{
    if (!(enabled >> ((const CUpti_Activity *)record)->kind & 1))
        return;
    pthread_mutex_lock(&lock);
    static size_t records, most_records;
    if (used + sizeof size + size > capacity || (most_records > 0 && records == most_records)) {
        deliver();
        request(&lent, &capacity, &most_records);
        records = 0;
    }
    if (lent) {
        records++;
        memcpy(lent + used, &size, sizeof size);
        memcpy(lent + used + sizeof size, record, size);
        used += sizeof size + size;
    } else {
        lost++;
    }
    pthread_mutex_unlock(&lock);
}

bool standin_enabled(void)
{
    return enabled != 0;
}

unsigned standin_flushes(void)
{
    return flushes;
}
