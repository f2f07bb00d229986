#include "source/program/libraries.h"

#include "model/sections/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reading a process's map makes its own mmap calls wait, so it is done ever more seldom. */
#define SHORTEST_INTERVAL_SECONDS 0.3
#define INTERVAL_SHARE_OF_RUN 0.2
#define MOST_AT_ONCE 4

static const struct {
    const char *name;
    const char *file, *gpu_file; /* parts of paths; the second only if some builds lack it */
} libraries[] = {
    {LIBRARY_PYTORCH, "/libtorch_cpu.so", "/libtorch_cuda.so"},
    {LIBRARY_JAX, "/jaxlib/", "cuda_plugin"},
    {LIBRARY_TENSORFLOW, "/libtensorflow_framework.so", NULL},
    {LIBRARY_CUPY, "/cupy/_core/", NULL},
    {LIBRARY_NUMBA, "/numba/", NULL},
    {"rocm", "/libamdhip64.so", NULL},
};

static void look_at(LibrariesSeen *seen, pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, maps) > 0;)
        for (size_t i = 0; text_contains(line, " r-xp ") && i < COUNT_OF(libraries); i++) {
            seen->libraries |= (unsigned)text_contains(line, libraries[i].file) << i;
            seen->gpu_parts |= (unsigned)text_contains(line, libraries[i].gpu_file) << i;
        }
    fclose(maps);
}

void libraries_look(LibrariesSeen *seen, const Indices *pids, double time)
{
    if (time < seen->next_look)
        return;
    seen->next_look = time + fmax(SHORTEST_INTERVAL_SECONDS, time * INTERVAL_SHARE_OF_RUN);
    for (size_t i = 0; i < pids->count && i < MOST_AT_ONCE; i++)
        look_at(seen, pids->items[seen->turn++ % pids->count]);
}

json_t *libraries_to_json(const LibrariesSeen *seen)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (seen->libraries >> i & 1) {
            json_t *library = json_pack("{ss}", "name", libraries[i].name);
            if (libraries[i].gpu_file)
                member_set_flag(library, "cuda_loaded", seen->gpu_parts >> i & 1);
            json_array_append_new(list, library);
        }
    return list;
}
