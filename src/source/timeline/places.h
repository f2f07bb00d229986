/* Tells the job's own code from the libraries that it calls. */
#pragma once

#include "source/timeline/events.h"

/* Whether a whole path is that of an installed package, of the interpreter, of generated code or of
 * the system. */
bool path_is_library(const char *path);
/* The innermost frame of the job's own code, or NULL. Accepts NULL. */
const Frame *stack_place(const Stack *stack);
