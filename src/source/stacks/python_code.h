/* What a code object says about the frames that run it. */
#pragma once

#include "source/stacks/python.h"
#include "source/stacks/python_lines.h"

/* A freed code object's address is soon used again, and then these nearly always differ. */
typedef struct {
    uint64_t file, name, lines, first_line;
} CodeIdentity;

typedef struct {
    CodeIdentity identity;
    int64_t trusted_for, trusted_until;
    Frame frame; /* without a line */
    LineRuns lines;
    bool hidden;          /* the interpreter's own glue, which tracebacks leave out too */
    int32_t copy;         /* without a GIL, each thread runs its own copy of the instructions; */
    uint64_t copy_starts; /* this is the last one that was looked up */
} PythonCode;

/* `head` is the start of the object at `address`, just read. NULL if it is no code object. The
 * result lasts until the next call. */
PythonCode *python_code(Python *python, uint64_t address, const uint8_t *head, int64_t now);
