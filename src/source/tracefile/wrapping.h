/* The lines that come with a trace when it is copied from a terminal, a chat or a ticket. */
#pragma once

/* Past the blank lines, fences, comments, prompts and introductions that `text` starts with. */
const char *skip_wrapping(const char *text);
