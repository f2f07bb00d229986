/* Keeps one copy of each text and stack, in bounded memory. Any thread may call it. */
#pragma once

#include "source/timeline/events.h"

typedef struct Names Names;

Names *names_new(void);
void names_free(Names *names);
/* Printable, and cut to a sane length. Once the store is full, new texts all give "(other)". */
const char *names_text(Names *names, const char *text, size_t length);
/* The frames' texts must come from names_text. NULL for a new stack once the store is full. */
const Stack *names_stack(Names *names, const Frame *frames, size_t depth);

/* Whether the frame is in the job's own code, not in a library, the interpreter or the system. */
bool frame_is_own(const Frame *frame);
/* The innermost frame of the job's own code, or NULL. Accepts NULL. */
const Frame *stack_place(const Stack *stack);
