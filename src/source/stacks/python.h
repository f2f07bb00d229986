/* Reads the threads and stacks of a running CPython. Its memory changes meanwhile, so nothing in it
 * is trusted. For one thread at a time. */
#pragma once

#include "base/map.h"
#include "source/stacks/python_layout.h"
#include "source/timeline/names.h"

#define MOST_BLOCKS 128

/* The code objects met so far, in all of a job's processes. Zeroed but for `names`, it is empty. */
typedef struct {
    Names *names;
    Map codes;
    size_t bytes;
} PythonCodes;

void python_codes_clear(PythonCodes *codes);

typedef struct {
    Memory *memory;
    PythonLayout layout;
    uint64_t runtime;   /* the address of _PyRuntime */
    PythonCodes *codes; /* borrowed */
    uint64_t serial;    /* tells this process's code there from that of others */
    const char *folder; /* what a relative file name starts from; may be NULL */
    /* Learnt while reading. */
    uint64_t code_type, collecting_address, holder_address;
} Python;

typedef struct {
    uint64_t address, interpreter, handle;
    int tid;
    bool has_frame;
} PythonThread;

typedef LIST(PythonThread) PythonThreads;

/* False if no interpreter is running there, or its list of threads changed while it was read. */
bool python_threads(Python *python, PythonThreads *threads);

typedef struct {
    uint64_t holder; /* the address of the thread that has the GIL, or had it last */
    bool collecting;
} PythonActivity;

/* Of the main interpreter, as python_threads last found it. */
PythonActivity python_activity(Python *python);

/* The blocks of memory that held a thread's frames last time, to be fetched in one call. */
typedef struct {
    uint64_t blocks[MOST_BLOCKS];
    size_t count;
} StackHint;

/* False if the stack changed while it was read. `*stack` is NULL for a thread outside Python, and
 * `*at` is when the innermost frame was read. */
bool python_stack(Python *python, const PythonThread *thread, StackHint *hint, const Stack **stack,
                  int64_t *at);
