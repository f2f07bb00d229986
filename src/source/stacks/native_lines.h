/* Source lines from a binary's debug information, which is looked for on this machine only. */
#pragma once

#include "base/alloc.h"
#include "source/timeline/names.h"

typedef LIST(Frame) NativeFrames;
typedef struct NativeLines NativeLines;

/* Takes the descriptor over. NULL if the file is no binary. */
NativeLines *native_lines_open(const char *path, int descriptor);
void native_lines_close(NativeLines *lines);
/* Adds the function at `address`, as the binary's own tables count it, after those that are inlined
 * there. A function without a name gets NULL. Adds nothing where no line is known. */
void native_lines_find(NativeLines *lines, uint64_t address, Names *names, NativeFrames *frames);
