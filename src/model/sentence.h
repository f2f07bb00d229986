/* A sentence that keeps its figures as data, so that like sentences can be merged into one with
 * ranges. */
#pragma once

#include "base/text.h"

/* A measured number, and where it is written in its sentence. */
typedef struct {
    int sentence; /* which of its owner's */
    size_t start, length;
    double value;
} Quantity;

typedef LIST(Quantity) Quantities;

/* As printf, but printable, and with two conversions that take a double: %#g writes it as
 * text_figure does, and %#e as text_seconds does. A double that stands before a unit of measure,
 * such as % or GB/s, is added to `quantities` under the number `sentence`. Counts and settings, as
 * in "x8", "Xid 79" and "300 W", are not. `quantities` may be NULL. */
char *sentence_vformat(Quantities *quantities, int sentence, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
