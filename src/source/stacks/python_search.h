/* Finds the interpreter in a process, or says why its stacks cannot be read. */
#pragma once

#include "device/trouble.h"
#include "source/stacks/python.h"

typedef struct {
    char version[32]; /* empty if it is not known */
    Trouble gap;
    int misreadings; /* searches in a row that made no sense of the interpreter */
} PythonNotes;

/* Sets the layout and the runtime of `python`, whose memory is that of the process. False if there
 * is no running interpreter that can be read; `notes` is left alone if there is no Python at all.
 * `binaries` remembers what each file holds, and is released with map_clear. */
bool python_search(Python *python, Map *binaries, PythonNotes *notes);
