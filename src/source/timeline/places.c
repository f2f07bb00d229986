#include "source/timeline/places.h"

#include "base/text.h"

#include <fnmatch.h>

static const char *const library_paths[] = {
    "*/site-packages/*",
    "*/dist-packages/*",
    "*/lib/python3.*/*",
    "*/lib64/python3.*/*",
    "*/lib/python3*.zip/*",
    "<frozen *",
    "<eval_with_key>*",
    "<shim>",
    "*/torchinductor_*/*",
    /* TorchInductor names its files by a hash, wherever its cache is. */
    "*/[a-z2-7][a-z2-7]/c???????????????????????????????????????????????????.py",
    "*/transformers_modules/*",
    "/usr/include/*",
    "/usr/lib*",
    "/lib*",
    "/usr/local/cuda*",
    "/opt/cuda/*",
    "/opt/nvidia/*",
    "*/targets/*-linux/*",
    "*/include/c++/*",
    "*.cudafe1.stub.c",
};

bool path_is_library(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(library_paths); i++)
        if (fnmatch(library_paths[i], path, 0) == 0)
            return true;
    return false;
}

const Frame *stack_place(const Stack *stack)
{
    for (size_t i = 0; stack && i < stack->depth; i++)
        if (!stack->frames[i].library)
            return &stack->frames[i];
    return NULL;
}
