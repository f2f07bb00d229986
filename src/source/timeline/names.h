/* Keeps one copy of each text and stack, in bounded memory. Any thread may call it. */
#pragma once

#include "source/timeline/events.h"

#define STACK_MOST_FRAMES 128

typedef struct Names Names;

Names *names_new(void);
void names_free(Names *names);
/* Printable, and cut to a sane length. Once the store is full, new texts all give "(other)". */
const char *names_text(Names *names, const char *text, size_t length);
/* The same for a kernel's symbol or declaration: demangled, without return type and parameters. */
const char *names_kernel(Names *names, const char *symbol, size_t length);
/* The frames' texts must come from names_text. Of a stack that is too deep, the middle is left out.
 * NULL for an empty stack, and for a new one once the store is full. */
const Stack *names_stack(Names *names, const Frame *frames, size_t depth);
