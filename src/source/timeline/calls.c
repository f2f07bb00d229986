#include "source/timeline/calls.h"

#include "base/text.h"

/* The first row whose text is in the name counts. */
static const struct {
    const char *part;
    CallKind kind;
} kinds[] = {
    {"LaunchHostFunc", CALL_OTHER},
    {"GraphAdd", CALL_OTHER},
    {"Params", CALL_OTHER},
    {"Launch", CALL_LAUNCH},
    {"Memset", CALL_LAUNCH},
    {"Memcpy", CALL_COPY},
    {"Synchronize", CALL_WAIT},
    {"Malloc", CALL_ALLOCATE},
    {"MemAlloc", CALL_ALLOCATE},
    {"HostAlloc", CALL_ALLOCATE},
    {"HostRegister", CALL_ALLOCATE},
    {"MemCreate", CALL_ALLOCATE},
    {"MemMap", CALL_ALLOCATE},
    {"MemSetAccess", CALL_ALLOCATE},
    {"Free", CALL_FREE},
    {"HostUnregister", CALL_FREE},
    {"MemRelease", CALL_FREE},
    {"MemUnmap", CALL_FREE},
    {"ModuleLoad", CALL_LOAD_CODE},
    {"LibraryLoad", CALL_LOAD_CODE},
    {"LinkComplete", CALL_LOAD_CODE},
    {"GraphInstantiate", CALL_LOAD_CODE},
};

CallKind call_kind(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_contains(name, kinds[i].part))
            return kinds[i].kind;
    return CALL_OTHER;
}
