/* Copies a thread's chain of frames, in as short a time as it can. */
#pragma once

#include "source/stacks/python.h"

#define MOST_RAW_FRAMES 2048

typedef struct {
    uint64_t code;       /* the address of the code object */
    int64_t instruction; /* an offset in bytes before 3.11, and then an address */
    int32_t copy;        /* which thread's copy of the instructions that is in */
} RawFrame;

typedef struct {
    RawFrame frames[MOST_RAW_FRAMES]; /* the innermost first; of a deeper stack, only those */
    size_t count;
    int64_t at;
} RawStack;

/* False if the chain is broken. */
bool python_frames(Python *python, const PythonThread *thread, StackHint *hint, RawStack *stack);
