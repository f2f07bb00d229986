/* The table of back ends. Any process may read a row's data, which loads no library; only workers
 * call its operations.
 *
 * gpu.h states what each operation does. gpu.c calls it only while the Gpu is ok, unless it gives
 * something back. Operations report failure in gpu->trouble. */
#pragma once

#include "device/gpu.h"
#include "device/modules.h"

struct Backend {
    const char *name;
    const char *vendor;    /* the FACT_VENDOR of all its devices; NULL if it serves any */
    bool fallback;         /* slow to start, so asked only where it could add a device */
    unsigned capabilities; /* a set of Capability, given a recent driver */

    /* Adds each device that it can use to `report`, with its ordinal as the index. Creates no
     * context. If the environment hides every GPU, that is an incident in `report`, not trouble. */
    void (*discover)(Report *report, Trouble *trouble);
    void (*open)(Gpu *gpu, int ordinal);
    void (*close)(Gpu *gpu);

    double (*free_bytes)(Gpu *gpu); /* NULL if it cannot tell, like resident_blocks */
    Buffer (*allocate)(Gpu *gpu, size_t bytes);
    void (*release)(Gpu *gpu, Buffer buffer);
    Pinned (*pin)(Gpu *gpu, size_t bytes);
    void (*unpin)(Gpu *gpu, Pinned pinned);
    void (*upload)(Gpu *gpu, Lane lane, Buffer to, size_t offset, const void *from, size_t bytes);
    void (*download)(Gpu *gpu, Lane lane, void *to, Buffer from, size_t offset, size_t bytes);

    void *(*build_embedded)(Gpu *gpu, const KernelModule *module);
    void *(*build)(Gpu *gpu, const char *source, const char *options, Text *log);
    Kernel (*find_kernel)(Gpu *gpu, void *module, const char *name);
    KernelTraits (*kernel_traits)(Gpu *gpu, Kernel kernel);
    int (*resident_blocks)(Gpu *gpu, const Launch *launch);
    void (*launch)(Gpu *gpu, const Launch *launch);

    void (*timer_start)(Gpu *gpu, Lane lane);
    void (*timer_stop)(Gpu *gpu, Lane lane);
    double (*timer_seconds)(Gpu *gpu, Lane lane);
    void (*wait)(Gpu *gpu);

    /* The rest are NULL in a back end without the capability. */
    unsigned (*driver_lacks)(void); /* the capabilities that the loaded driver is too old for */
    int (*driver_version)(Gpu *gpu);
    void (*allow_shared_memory)(Gpu *gpu, const Launch *launch);
    void *(*library_stream)(const Gpu *gpu, Lane lane);

    bool (*graph_begin)(Gpu *gpu);
    LaunchGraph (*graph_end)(Gpu *gpu);
    void (*graph_launch)(Gpu *gpu, LaunchGraph graph);
    void (*graph_release)(Gpu *gpu, LaunchGraph graph);

    bool (*reaches_peer)(Gpu *gpu, int ordinal);
    void (*copy)(Gpu *gpu, Buffer to, size_t to_offset, Buffer from, size_t from_offset,
                 size_t bytes);
    IpcHandle (*ipc_export)(Gpu *gpu, Buffer buffer);
    Buffer (*ipc_open)(Gpu *gpu, IpcHandle handle, size_t bytes);
    void (*ipc_close)(Gpu *gpu, Buffer buffer);
    Buffer (*register_host)(Gpu *gpu, void *data, size_t bytes);
    void (*unregister_host)(Gpu *gpu, void *data);
};

extern const Backend cuda_backend, opencl_backend;
/* In order of preference. Ends with NULL. */
extern const Backend *const backends[];

/* NULL if there is none of this name. */
const Backend *backend_named(const char *name);
/* Whether the back end of this name, which may be NULL, has all of a set of Capability. */
bool backend_can(const char *name, unsigned capabilities);
/* The first that has them all, or NULL. */
const Backend *backend_with(unsigned capabilities);
/* All the names, with `separator` between them. */
char *backend_names(const char *separator);
