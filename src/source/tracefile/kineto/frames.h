/* Makes frames of the names that PyTorch gives its spans. */
#pragma once

#include "source/timeline/names.h"

/* Copies the name without what changes from one call to the next, such as an address or the
 * number of a step, and returns its length. `steady` must have room for the name. */
size_t span_steady_name(const char *name, bool of_python, char *steady);
Frame span_frame(Names *names, const char *steady, bool of_python);
/* PyTorch cuts the folders of sys.path off the paths, so a relative one is told by its start. */
bool python_file_is_library(const char *path);
