/* How one CPython lays out its interpreter, threads, frames and code in memory. */
#pragma once

#include "source/stacks/memory.h"

#define OLDEST_PYTHON 9
#define NEWEST_PYTHON 14
/* No member of a thread, frame, code object or string that is read ends later than this. */
#define SMALL_STRUCTURE 256

typedef struct {
    int minor;
    bool free_threaded;
#define MEMBER(name, ...) uint32_t name;
#include "source/stacks/python_layout.def"
#undef MEMBER
    uint32_t text_wide_data;
    uint32_t thread_bytes, frame_bytes, code_bytes; /* how much of each must be read */
} PythonLayout;

/* `runtime` is the address of _PyRuntime. False for a version outside the table, and for published
 * offsets that cannot be read or make no sense. */
bool python_layout_read(PythonLayout *layout, int minor, Memory *memory, uint64_t runtime);
