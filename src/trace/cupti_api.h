/* What the library needs of CUPTI and of the driver, so that it builds without their headers.
 * tests/vendor/cupti_declarations.c holds each of these against NVIDIA's own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CUPTI_OK = 0,
    CUPTI_NO_MEMORY = 8,
    CUPTI_NOT_COMPATIBLE = 14,
    CUPTI_OTHER_SUBSCRIBER = 39,
} CuptiResult;

typedef enum {
    ACTIVITY_COPY = 1,
    ACTIVITY_FILL = 2,
    ACTIVITY_SERIAL_KERNEL = 3,
    ACTIVITY_CALL = 5,
    ACTIVITY_KERNEL = 10,
    ACTIVITY_PEER_COPY = 22,
    ACTIVITY_PAGING = 25,
} ActivityKind;

typedef enum { DOMAIN_RUNTIME = 2 } CallDomain;

enum {
    DIRECTION_HOST_TO_DEVICE = 1,
    DIRECTION_DEVICE_TO_HOST = 2,
    DIRECTION_HOST_TO_ARRAY = 3,
    DIRECTION_ARRAY_TO_HOST = 4,
    DIRECTION_HOST_TO_HOST = 9,
    DIRECTION_PEER = 10,
    MEMORY_PAGEABLE = 1,
    FLUSH_FORCED = 1,
    PAGING_ALL_DEVICES = 2,
    PAGING_TO_DEVICE = 1,
    PAGING_FROM_DEVICE = 2,
    PAGING_EVICTION = 4,
};

/* From CUDA 11 to 13 each new version of these records only added members at the end, and CUPTI
 * itself steps from one record to the next. So their common beginnings read them all. */
typedef struct {
    ActivityKind kind;
} ActivityRecord;

typedef struct {
    ActivityKind kind;
    uint16_t unused1, registers;
    uint64_t unused2, start, end, unused3;
    uint32_t device, unused4, stream;
    int32_t grid[3], block[3], static_shared, dynamic_shared;
    uint32_t unused5[2], correlation;
    int64_t unused6;
    const char *name;
} KernelRecord;

/* A fill's record has the same members, without the three kinds. */
typedef struct {
    ActivityKind kind;
    uint8_t direction, source_memory, target_memory, unused1;
    uint64_t bytes, start, end;
    uint32_t device, unused2, stream, correlation;
} CopyRecord;

typedef struct {
    CopyRecord copy; /* its correlation is something else */
    uint32_t unused[3], correlation;
} PeerCopyRecord;

typedef struct {
    ActivityKind kind;
    uint32_t function;
    uint64_t start, end;
    uint32_t unused, thread, correlation, result;
} CallRecord;

typedef struct {
    ActivityKind kind;
    uint32_t direction;
    uint64_t bytes, start, end, unused1;
    uint32_t source, target, unused2[2], cause;
} PagingRecord;

typedef struct {
    uint32_t scope, direction, device, enable;
} PagingSetting;

typedef void BufferLender(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void BufferTaker(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                         size_t valid_bytes);
typedef void CallObserver(void *context, CallDomain domain, uint32_t function, const void *data);

#define CUPTI_FUNCTIONS(F) \
    F(cuptiGetVersion, uint32_t *) \
    F(cuptiGetTimestamp, uint64_t *) \
    F(cuptiSubscribe, void **, CallObserver *, void *) \
    F(cuptiUnsubscribe, void *) \
    F(cuptiGetCallbackName, CallDomain, uint32_t, const char **) \
    F(cuptiActivityRegisterCallbacks, BufferLender *, BufferTaker *) \
    F(cuptiActivityEnable, ActivityKind) \
    F(cuptiActivityDisable, ActivityKind) \
    F(cuptiActivityGetNextRecord, uint8_t *, size_t, ActivityRecord **) \
    F(cuptiActivityGetNumDroppedRecords, void *, uint32_t, size_t *) \
    F(cuptiActivityFlushAll, uint32_t)

/* Older versions lack some of these. */
#define CUPTI_OPTIONAL_FUNCTIONS(F) \
    F(cuptiActivityGetEnabledKinds, void *, ActivityKind *, uint32_t *, uint32_t *) \
    F(cuptiActivityEnableRuntimeApi, uint32_t, uint8_t) \
    F(cuptiActivityRegisterTimestampCallback, uint64_t (*)(void)) \
    F(cuptiActivityConfigureUnifiedMemoryCounter, PagingSetting *, uint32_t)
