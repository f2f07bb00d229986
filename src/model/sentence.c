#include "model/sentence.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const measured_units[] = {"%",   " GB/s", " TFLOP/s", " MHz",
                                             " us", " ms",   " C",       " times"};

static bool starts_with_unit(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(measured_units); i++)
        if (text_starts_with(text, measured_units[i]) &&
            !isalnum((unsigned char)text[strlen(measured_units[i])]))
            return true;
    return false;
}

static void add_printable(Text *text, const char *piece)
{
    AUTO_FREE char *safe = text_printable(piece);
    text_add_bytes(text, safe, strlen(safe));
}

/* Writes one conversion, such as "%.*s", and leaves its arguments unread. */
static void add_conversion(Text *text, const char *conversion, va_list *arguments)
{
    va_list copy;
    va_copy(copy, *arguments);
    /* It is a part of a format that the compiler has checked. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    AUTO_FREE char *piece = text_vformat(conversion, copy);
#pragma GCC diagnostic pop
    va_end(copy);
    add_printable(text, piece);
}

/* Reads the arguments of one conversion. Returns its double, if it has one. */
static bool take_arguments(const char *conversion, va_list *arguments, double *value)
{
    for (const char *at = conversion; *at; at++)
        if (*at == '*')
            (void)va_arg(*arguments, int);
    char kind = conversion[strlen(conversion) - 1];
    if (strchr("efg", kind)) {
        *value = va_arg(*arguments, double);
        return true;
    }
    /* NOLINTBEGIN(bugprone-branch-clone): the types differ */
    if (kind == 's')
        (void)va_arg(*arguments, const char *);
    else if (strstr(conversion, "ll"))
        (void)va_arg(*arguments, long long);
    else if (strpbrk(conversion, "lz"))
        (void)va_arg(*arguments, long);
    else if (kind != '%')
        (void)va_arg(*arguments, int);
    /* NOLINTEND(bugprone-branch-clone) */
    return false;
}

static void convert(Text *text, const char *conversion, va_list *arguments, Quantities *numbers)
{
    Quantity number = {.start = text->length};
    bool is_figure = text_equal(conversion, "%#g"), is_time = text_equal(conversion, "%#e");
    if (!is_figure && !is_time)
        add_conversion(text, conversion, arguments);
    if (!take_arguments(conversion, arguments, &number.value))
        return;
    if (is_figure || is_time)
        text_add(text, "%s", (is_time ? text_seconds : text_figure)(number.value).text);
    /* A time brings its own unit. */
    number.length = strcspn(text_view(text) + number.start, " ");
    LIST_ADD(*numbers, number);
}

char *sentence_vformat(Quantities *quantities, int sentence, const char *format, va_list arguments)
{
    Text text = {0};
    Quantities numbers = {0};
    va_list rest;
    va_copy(rest, arguments);
    while (*format) {
        size_t length = strcspn(format, "%");
        if (length > 0) {
            text_add_bytes(&text, format, length);
        } else {
            length = strnlen(format, 2 + strspn(format + 1, "#+- .*0123456789lz"));
            AUTO_FREE char *conversion = alloc_checked(strndup(format, length));
            convert(&text, conversion, &rest, &numbers);
        }
        format += length;
    }
    va_end(rest);
    FOR_EACH(number, numbers) {
        number.sentence = sentence;
        if (quantities && starts_with_unit(text_view(&text) + number.start + number.length))
            LIST_ADD(*quantities, number);
    }
    free(numbers.items);
    return text_take(&text);
}
