#include "trace/cupti_loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* cuptiGetVersion's numbers for CUDA 11.0 and 14.0. */
#define OLDEST_VERSION 13
#define FIRST_UNKNOWN_VERSION 140000

CuptiApi cupti;

typedef struct {
    const char *name;
    char path[PATH_MAX];
} LoadedLibrary;

static int note_library(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
                        void *context)
{
    LoadedLibrary *file = context;
    if (strncmp(basename(library->dlpi_name), file->name, strlen(file->name)) != 0)
        return 0;
    return snprintf(file->path, sizeof file->path, "%s", library->dlpi_name) > 0;
}

static bool find_loaded(LoadedLibrary *file, const char *name)
{
    *file = (LoadedLibrary){.name = name};
    return dl_iterate_phdr(note_library, file);
}

void *loaded_library(const char *name)
{
    LoadedLibrary file;
    return find_loaded(&file, name) ? dlopen(file.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void ignore_call(__attribute__((unused)) void *context,
                        __attribute__((unused)) CallDomain domain,
                        __attribute__((unused)) uint32_t function,
                        __attribute__((unused)) const void *data)
{
}

CuptiResult cupti_try_subscribing(void)
{
    void *subscriber;
    CuptiResult result = cupti.cuptiSubscribe(&subscriber, ignore_call, NULL);
    return result == CUPTI_OK ? cupti.cuptiUnsubscribe(subscriber) : result;
}

static TraceState try_file(TraceRing *ring, const char *file)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return TRACE_NO_CUPTI;
    bool complete = true;
#define RESOLVE(name, ...) complete &= (cupti.name = dlsym(library, #name)) != NULL;
    CUPTI_FUNCTIONS(RESOLVE)
#undef RESOLVE
#define RESOLVE(name, ...) cupti.name = dlsym(library, #name);
    CUPTI_OPTIONAL_FUNCTIONS(RESOLVE)
#undef RESOLVE
    uint32_t version = 0;
    if (!complete || cupti.cuptiGetVersion(&version) != CUPTI_OK || version < OLDEST_VERSION)
        return TRACE_NO_CUPTI;
    ring->cupti_version = version;
    if (version >= FIRST_UNKNOWN_VERSION)
        return TRACE_TOO_NEW;
    ring->error = cupti_try_subscribing();
    if (ring->error == CUPTI_OTHER_SUBSCRIBER)
        return TRACE_YIELDED;
    return ring->error == CUPTI_OK ? TRACE_ON : TRACE_REFUSED;
}

/* A libcupti that is newer than the driver refuses, and the next one may not. */
static TraceState try_next(TraceRing *ring, TraceState so_far, const char *file)
{
    if (so_far == TRACE_ON || so_far == TRACE_YIELDED)
        return so_far;
    TraceState state = try_file(ring, file);
    return state == TRACE_NO_CUPTI ? so_far : state;
}

/* The one installed with the program's own runtime, which it may itself load later. */
static TraceState try_beside(TraceRing *ring, const char *runtime)
{
    static const char *const folders[] = {"", "../../cuda_cupti/lib/", "../extras/CUPTI/lib64/"};
    const char *name = basename(runtime);
    TraceState state = TRACE_NO_CUPTI;
    for (size_t i = 0; *name && i < sizeof folders / sizeof *folders; i++) {
        char file[PATH_MAX];
        if (snprintf(file, sizeof file, "%.*s%slibcupti%s", (int)(name - runtime), runtime,
                     folders[i], name + strlen("libcudart")) < (int)sizeof file)
            state = try_next(ring, state, file);
    }
    return state;
}

TraceState cupti_load(TraceRing *ring)
{
    LoadedLibrary loaded;
    /* Two copies in one process would compete for the driver. */
    if (find_loaded(&loaded, "libcupti"))
        return try_file(ring, loaded.path);
    TraceState state =
        find_loaded(&loaded, "libcudart.so") ? try_beside(ring, loaded.path) : TRACE_NO_CUPTI;
    const char *variable = getenv(TRACE_CUPTI_VARIABLE);
    char *listed = strdup(variable ? variable : ""), *rest = listed;
    for (const char *file; (file = strsep(&rest, ":"));)
        if (*file)
            state = try_next(ring, state, file);
    free(listed);
    return state;
}
