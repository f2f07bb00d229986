#include "base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

char *text_copy(const char *text)
{
    return text ? alloc_checked(strdup(text)) : NULL;
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return alloc_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_assign(char **field, const char *text)
{
    char *copy = text_copy(text);
    free(*field);
    *field = copy;
}

static bool is_unsafe(wchar_t character)
{
    bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return control || reorders || character > 0x10ffff;
}

/* Reports are UTF-8 whatever the user's locale is. */
static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

bool text_is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

char *text_printable(const char *text)
{
    if (text_is_plain(text))
        return text_copy(text);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    locale_t previous = uselocale(pthread_once(&once, load_utf8) == 0 ? utf8 : NULL);

    Text safe = {0};
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character = (unsigned char)*text;
        size_t length = character < 0x80 ? 1 : mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length > left) {
            character = 0;
            length = 1;
        }
        if (character == '\t' || character == '\n' || character == '\r')
            text_add_bytes(&safe, " ", 1);
        else if (is_unsafe(character))
            text_add_bytes(&safe, "?", 1);
        else
            text_add_bytes(&safe, text, length);
        text += length;
        left -= length;
    }
    uselocale(previous);
    return text_take(&safe);
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_contains(const char *text, const char *part)
{
    return text && part && strstr(text, part);
}

bool text_has_pattern(const char *text, const char *patterns)
{
    for (const char *rest = patterns; text && *rest; rest += *rest == '|') {
        int length = (int)strcspn(rest, "|"), at_start = *rest == '^';
        int at_end = length > 0 && rest[length - 1] == '$';
        AUTO_FREE char *pattern =
            text_format("%s%.*s%s", at_start ? "" : "*", length - at_start - at_end,
                        rest + at_start, at_end ? "" : "*");
        if (fnmatch(pattern, text, FNM_CASEFOLD) == 0)
            return true;
        rest += length;
    }
    return false;
}

bool text_to_number(const char *text, double lowest, double highest, double *number)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < lowest || value > highest)
        return false;
    *number = value;
    return true;
}

bool text_to_int(const char *text, int lowest, int highest, int *number)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < lowest || value > highest)
        return false;
    *number = (int)value;
    return true;
}

ShortText text_figure(double value)
{
    ShortText figure = {"?"};
    double size = fabs(value);
    if (!isfinite(value))
        return figure;
    if (size == 0 || size < 0.001 || size >= 1e15) {
        snprintf(figure.text, sizeof figure.text, "%.3g", value);
    } else if (size < 999.5) {
        int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
        snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    } else {
        char digits[24];
        int count = snprintf(digits, sizeof digits, "%.0f", size);
        char *next = figure.text;
        if (value < 0)
            *next++ = '-';
        for (int i = 0; i < count; i++) {
            if (i > 0 && (count - i) % 3 == 0)
                *next++ = ',';
            *next++ = digits[i];
        }
        *next = '\0';
    }
    return figure;
}

ShortText text_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    ShortText size = {"?"};
    if (isfinite(bytes))
        snprintf(size.text, sizeof size.text, "%.*g %s", bytes >= 999.5 ? 4 : 3, bytes,
                 units[unit]);
    return size;
}

ShortText text_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    ShortText time;
    snprintf(time.text, sizeof time.text, "%.30s %s", text_figure(seconds).text, units[unit]);
    return time;
}

void text_add_bytes(Text *text, const char *bytes, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        text->data = alloc_resize(text->data, text->capacity, 1);
    }
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *addition = text_vformat(format, arguments);
    va_end(arguments);
    text_add_bytes(text, addition, strlen(addition));
}

const char *text_view(const Text *text)
{
    return text->data ? text->data : "";
}

char *text_take(Text *text)
{
    char *data = text->data ? text->data : text_copy("");
    *text = (Text){0};
    return data;
}

void text_clear(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

void strings_add(Strings *strings, const char *text)
{
    LIST_ADD(*strings, text_copy(text));
}

void strings_add_once(Strings *strings, const char *text)
{
    if (!strings_contain(strings, text))
        strings_add(strings, text);
}

bool strings_contain(const Strings *strings, const char *text)
{
    FOR_EACH(item, *strings)
        if (text_equal(item, text))
            return true;
    return false;
}

Strings strings_split(const char *text, const char *separators)
{
    Strings parts = {0};
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy; rest;)
        strings_add(&parts, strsep(&rest, separators));
    return parts;
}

char *strings_join(const Strings *strings, const char *separator)
{
    Text joined = {0};
    for (size_t i = 0; i < strings->count; i++)
        text_add(&joined, "%s%s", i ? separator : "", strings->items[i]);
    return text_take(&joined);
}

void strings_clear(Strings *strings)
{
    FOR_EACH(item, *strings)
        free(item);
    free(strings->items);
    *strings = (Strings){0};
}
