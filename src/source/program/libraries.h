/* The GPU libraries that a program's processes have loaded, from /proc. */
#pragma once

#include "base/indices.h"
#include "model/members.h"

#include <sys/types.h>

/* Zeroed, none has been seen. */
typedef struct {
    unsigned libraries, gpu_parts; /* a bit for each */
    double next_look;
    size_t turn;
} LibrariesSeen;

/* Looks at some of the processes, if it is time to. `time` is in seconds since the start. */
void libraries_look(LibrariesSeen *seen, const Indices *pids, double time);
/* A PROGRAM_LIBRARIES. */
json_t *libraries_to_json(const LibrariesSeen *seen);
