#include "device/backend.h"

const Backend *const backends[] = {&cuda_backend, &opencl_backend, NULL};

const Backend *backend_named(const char *name)
{
    const Backend *const *row = backends;
    while (*row && !text_equal((*row)->name, name))
        row++;
    return *row;
}

bool backend_can(const char *name, unsigned capabilities)
{
    const Backend *backend = backend_named(name);
    return backend && (backend->capabilities & capabilities) == capabilities;
}

const Backend *backend_with(unsigned capabilities)
{
    const Backend *const *row = backends;
    while (*row && !backend_can((*row)->name, capabilities))
        row++;
    return *row;
}

char *backend_names(const char *separator)
{
    Text names = {0};
    for (const Backend *const *row = backends; *row; row++)
        text_add(&names, "%s%s", row == backends ? "" : separator, (*row)->name);
    return text_take(&names);
}
