/* What a function of CUDA's or HIP's runtime or driver does, by its name. */
#pragma once

#include <string.h>

typedef enum {
    CALL_LAUNCH, /* of a kernel, a graph or a fill */
    CALL_COPY,   /* it waits as well, if its host memory is pageable */
    CALL_WAIT,   /* for a stream, an event or the device */
    CALL_ALLOCATE,
    CALL_FREE,
    CALL_LOAD_CODE, /* loads or links a module */
    CALL_OTHER,
} CallKind;

static inline CallKind call_kind(const char *name)
{
    /* The first row whose text is in the name counts. */
    static const struct {
        const char *part;
        CallKind kind;
    } kinds[] = {
        {"HostFunc", CALL_OTHER},        {"Node", CALL_OTHER},
        {"Launch", CALL_LAUNCH},         {"Memset", CALL_LAUNCH},
        {"Memcpy", CALL_COPY},           {"Synchronize", CALL_WAIT},
        {"Malloc", CALL_ALLOCATE},       {"MemAlloc", CALL_ALLOCATE},
        {"HostAlloc", CALL_ALLOCATE},    {"HostRegister", CALL_ALLOCATE},
        {"MemCreate", CALL_ALLOCATE},    {"MemMap", CALL_ALLOCATE},
        {"MemSetAccess", CALL_ALLOCATE}, {"Free", CALL_FREE},
        {"HostUnregister", CALL_FREE},   {"MemRelease", CALL_FREE},
        {"MemUnmap", CALL_FREE},         {"ModuleLoad", CALL_LOAD_CODE},
        {"LibraryLoad", CALL_LOAD_CODE}, {"LinkComplete", CALL_LOAD_CODE},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strstr(name, kinds[i].part))
            return kinds[i].kind;
    return CALL_OTHER;
}
