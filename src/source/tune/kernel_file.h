/* A user's kernel file. */
#pragma once

#include "base/error.h"

typedef enum { LANGUAGE_CUDA, LANGUAGE_PTX, LANGUAGE_OPENCL } Language;

typedef struct {
    const char *path;
    Language language;
    Text text;
} KernelFile;

/* The language follows from the name's ending. Keeps `path`. */
bool kernel_file_read(const char *path, KernelFile *source, Error *error);
/* "cuda", "ptx" or "opencl". */
const char *kernel_file_language_name(const KernelFile *source);
/* The back end that runs it. */
const char *kernel_file_backend_name(const KernelFile *source);
/* Where its #include "..." lines are looked up. */
char *kernel_file_folder(const KernelFile *source);
void kernel_file_clear(KernelFile *source);
#define AUTO_KERNEL_FILE __attribute__((cleanup(kernel_file_clear)))
