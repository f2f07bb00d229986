/* Kineto prints its JSON by hand, and lets through what no parser takes: control characters and
 * lone backslashes in names, and nan or inf for a number. This mends them, piece by piece. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it is at the start of a text. */
typedef struct {
    bool in_string, escaped;
    char word[12]; /* the letters so far of a bare word, or of an escape */
    size_t word_length;
    size_t value_length; /* so far, of the string or number that the last piece ended in */
    size_t longest;
} Mender;

#define MENDED_ROOM(length) (2 * (length) + 16)

/* Returns the length written to `mended`. Lines stay as they are. */
size_t mend_json(Mender *mender, const char *piece, size_t length, char *mended);
