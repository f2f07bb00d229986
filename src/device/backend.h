/* What a back end provides. gpu.h states what each operation does; gpu.c calls them only while
 * the Gpu is ok, but for close, release and unpin. They report failure in gpu->trouble. */
#pragma once

#include "device/gpu.h"
#include "device/modules.h"

struct Backend {
    const char *name;
    /* Adds each device that it can use to `report`, with its ordinal as the index. Creates no
     * context. */
    void (*discover)(Report *report, Trouble *trouble);
    void (*open)(Gpu *gpu, int ordinal);
    void (*close)(Gpu *gpu);

    double (*free_bytes)(Gpu *gpu);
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
    int (*resident_blocks)(Gpu *gpu, Kernel kernel, unsigned threads);
    void (*launch)(Gpu *gpu, const Launch *launch);

    void (*timer_start)(Gpu *gpu, Lane lane);
    void (*timer_stop)(Gpu *gpu, Lane lane);
    double (*timer_seconds)(Gpu *gpu, Lane lane);
    void (*wait)(Gpu *gpu);
};

extern const Backend cuda_backend, opencl_backend;

/* NULL if there is none of this name. */
const Backend *backend_named(const char *name);
