/* A user's kernel file. */
#pragma once

#include "base/error.h"

typedef enum { LANGUAGE_CUDA, LANGUAGE_PTX, LANGUAGE_OPENCL } Language;

typedef struct {
    const char *path;
    Language language;
    Text text;
} Source;

/* The language follows from the name's ending. Keeps `path`. */
bool source_read(const char *path, Source *source, Error *error);
/* "cuda", "ptx" or "opencl". */
const char *source_language_name(const Source *source);
/* The back end that runs it. */
const char *source_backend_name(const Source *source);
/* Where its #include "..." lines are looked up. */
char *source_folder(const Source *source);
void source_clear(Source *source);
#define AUTO_SOURCE __attribute__((cleanup(source_clear)))
