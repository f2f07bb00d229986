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
    char cupti[PATH_MAX], runtime[PATH_MAX];
} Loaded;

static int note_library(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
                        void *context)
{
    Loaded *loaded = context;
    const char *name = basename(library->dlpi_name);
    if (strncmp(name, "libcupti", strlen("libcupti")) == 0)
        snprintf(loaded->cupti, sizeof loaded->cupti, "%s", library->dlpi_name);
    else if (strncmp(name, "libcudart.so", strlen("libcudart.so")) == 0)
        snprintf(loaded->runtime, sizeof loaded->runtime, "%s", library->dlpi_name);
    return 0;
}

static void CUPTIAPI ignore_callback(__attribute__((unused)) void *context,
                                     __attribute__((unused)) CUpti_CallbackDomain domain,
                                     __attribute__((unused)) CUpti_CallbackId id,
                                     __attribute__((unused)) const void *data)
{
}

CUptiResult cupti_try_subscribing(void)
{
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, ignore_callback, NULL);
    return result == CUPTI_SUCCESS ? cupti.cuptiUnsubscribe(subscriber) : result;
}

static TraceState try_file(TraceRing *ring, const char *file)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return TRACE_NO_CUPTI;
    bool complete = true;
#define RESOLVE(name) complete &= (cupti.name = dlsym(library, #name)) != NULL;
    CUPTI_FUNCTIONS(RESOLVE)
#undef RESOLVE
    uint32_t version = 0;
    if (!complete || cupti.cuptiGetVersion(&version) != CUPTI_SUCCESS || version < OLDEST_VERSION)
        return TRACE_NO_CUPTI;
    ring->cupti_version = version;
    if (version >= FIRST_UNKNOWN_VERSION)
        return TRACE_TOO_NEW;
    ring->error = cupti_try_subscribing();
    if (ring->error == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return TRACE_YIELDED;
    return ring->error == CUPTI_SUCCESS ? TRACE_ON : TRACE_REFUSED;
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

static TraceState search(TraceRing *ring, const Loaded *loaded, char *listed)
{
    /* Two copies in one process would compete for the driver. */
    if (loaded->cupti[0])
        return try_file(ring, loaded->cupti);
    TraceState state = try_beside(ring, loaded->runtime);
    for (const char *file; (file = strsep(&listed, ":"));)
        if (*file)
            state = try_next(ring, state, file);
    return state;
}

TraceState cupti_load(TraceRing *ring)
{
    const char *variable = getenv(TRACE_CUPTI_VARIABLE);
    char *listed = strdup(variable ? variable : "");
    Loaded *loaded = calloc(1, sizeof *loaded);
    TraceState state = TRACE_NO_CUPTI;
    if (listed && loaded) {
        dl_iterate_phdr(note_library, loaded);
        state = search(ring, loaded, listed);
    }
    free(listed);
    free(loaded);
    return state;
}
