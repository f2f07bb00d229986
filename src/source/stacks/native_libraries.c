#include "source/stacks/native_libraries.h"

#include "base/text.h"
#include "source/timeline/places.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* These are libraries wherever they were unpacked. */
static const char *const library_files[] = {
    "libcuda.so*", "libcudart*",  "libcupti*",    "libcublas*",       "libcudnn*",
    "libcufft*",   "libcurand*",  "libcusolver*", "libcusparse*",     "libcutensor*",
    "libnccl*",    "libnvidia-*", "libnvrtc*",    "libnvinfer*",      "libnvJitLink*",
    "libnpp*",     "libtorch*",   "libc10*",      "libtensorflow*",   "libonnxruntime*",
    "libmpi.so*",  "libgomp*",    "libomp*",      "libstdc++*",       "libc.so*",
    "libpython*",  "python",      "python[0-9]*", "libgpuwhy-trace*",
};

static const char *const library_sources[] = {"cuda_runtime.h", "device_functions.h",
                                              "host_runtime.h"};

/* Only code without lines is judged by its name, as a job may call a function "cudaCheck". */
static const char *const library_functions[] = {
    "cuda[A-Z]*", "__cuda*", "cudart::*", "libcudart_static*", "cublas[A-Z]*", "thrust::*",
    "cub::*",     "std::*",  "_start",
};

#define MATCHES(patterns, text) matches(patterns, COUNT_OF(patterns), text)

static bool matches(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

static const char *after_last(const char *text, char separator)
{
    const char *found = strrchr(text, separator);
    return found ? found + 1 : text;
}

/* A template's demangled name starts with its return type. */
static const char *after_return_type(const char *function)
{
    int brackets = 0;
    for (const char *at = function; *at; at++) {
        brackets += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && brackets == 0)
            function = at + 1;
    }
    return function;
}

static bool is_linked_library(const Frame *frame)
{
    return frame->line ? MATCHES(library_sources, after_last(frame->file, '/'))
                       : MATCHES(library_functions, after_return_type(frame->function));
}

static bool is_from_conda(const char *path)
{
    const char *folder = strstr(path, "/lib/");
    if (!folder)
        return false;
    AUTO_FREE char *records = text_format("%.*s/conda-meta", (int)(folder - path), path);
    return access(records, F_OK) == 0;
}

bool binary_is_library(const char *path)
{
    return path_is_library(path) || MATCHES(library_files, after_last(path, '/')) ||
           is_from_conda(path);
}

/* nvcc gives each kernel a host function of the same name, which has the kernel's line and only
 * calls the stub. The optimizer may leave it out, so it is known by the mangled name in the stub's.
 */
static bool is_kernel_of(const char *function, const char *stub)
{
    AUTO_FREE char *qualified = text_format("%.*s", (int)strcspn(function, "<"), function);
    const char *name = after_last(qualified, ':');
    AUTO_FREE char *mangled = text_format("%zu%s", strlen(name), name);
    return text_contains(stub, mangled);
}

void mark_linked_libraries(Frame *frames, size_t depth)
{
    const char *stub = NULL;
    for (Frame *frame = frames; frame < frames + depth; frame++) {
        if (text_contains(frame->function, "__device_stub_")) {
            frame->library = true;
            stub = stub ? stub : frame->function;
            continue;
        }
        if (!frame->library)
            frame->library =
                (stub && is_kernel_of(frame->function, stub)) || is_linked_library(frame);
        stub = NULL;
    }
}
