/* Tells a job's own native code from the libraries and generated code around it. */
#pragma once

#include "source/timeline/events.h"

bool binary_is_library(const char *path);
/* Marks what was linked or generated into the job's own binaries. The innermost frame is first. */
void mark_linked_libraries(Frame *frames, size_t depth);
