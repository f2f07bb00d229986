/* Strings. Every returned `char *` belongs to the caller. */
#pragma once

#include "base/alloc.h"

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* NULL stays NULL. */
char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
/* Frees the old value of `*field`. */
void text_assign(char **field, const char *text);

/* Valid UTF-8 on one line, safe for a terminal: tabs and line ends become spaces; other control
 * characters, direction overrides and invalid bytes become '?'. */
char *text_printable(const char *text);
/* Whether it is all printable ASCII. */
bool text_is_plain(const char *text);

/* These three are false if either side is NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_contains(const char *text, const char *part);
/* Whether one of the shell patterns, parted by '|', matches some part of the text, in any case. One
 * that begins with '^' must match at the start, and one that ends with '$' at the end. */
bool text_has_pattern(const char *text, const char *patterns);

/* Strict: the whole text must be one finite number, or one whole number, within the range. */
bool text_to_number(const char *text, double lowest, double highest, double *number);
bool text_to_int(const char *text, int lowest, int highest, int *number);

/* Short texts returned by value, for use as printf arguments: text_figure(x).text */
typedef struct {
    char text[40];
} ShortText;
/* Three significant digits, or whole with separators from 100 up: 0.604, 53.2, 3,352. */
ShortText text_figure(double value);
/* 512 B, 48 KiB, 1.5 GiB. */
ShortText text_bytes(double bytes);
/* 16.2 ns, 3.80 us, 4.10 s. */
ShortText text_seconds(double seconds);

/* A string that grows. Zeroed, it is empty. */
typedef struct {
    char *data;
    size_t length, capacity;
} Text;
void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_bytes(Text *text, const char *bytes, size_t length);
/* Never NULL; valid until the next change. */
const char *text_view(const Text *text);
/* Hands the string over and leaves `text` empty. */
char *text_take(Text *text);
void text_clear(Text *text);
#define AUTO_TEXT __attribute__((cleanup(text_clear)))

/* A list that owns its strings. */
typedef LIST(char *) Strings;
void strings_add(Strings *strings, const char *text);
void strings_add_once(Strings *strings, const char *text);
bool strings_contain(const Strings *strings, const char *text);
/* Empty parts are kept, so that "0,,1" can be refused. */
Strings strings_split(const char *text, const char *separators);
char *strings_join(const Strings *strings, const char *separator);
void strings_clear(Strings *strings);
#define AUTO_STRINGS __attribute__((cleanup(strings_clear)))
