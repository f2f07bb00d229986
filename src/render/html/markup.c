#include "render/html/markup.h"

#include <stdlib.h>
#include <string.h>

static void add_escaped(Text *html, const char *text)
{
    AUTO_FREE char *printable = text_printable(text ? text : "");
    for (const char *next = printable; *next;) {
        size_t plain = strcspn(next, "&<>\"'");
        text_add_bytes(html, next, plain);
        next += plain;
        if (*next)
            text_add(html, "&#%d;", *next++);
    }
}

void html_add(Text *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t plain = strcspn(format, "%");
        text_add_bytes(html, format, plain);
        format += plain;
        if (!*format)
            break;
        const char *conversion = format + 1 + strcspn(format + 1, "%sduf");
        if (*conversion == 's')
            add_escaped(html, va_arg(arguments, const char *));
        else if (*conversion == 'd')
            text_add(html, "%d", va_arg(arguments, int));
        else if (*conversion == 'u')
            text_add(html, "%zu", va_arg(arguments, size_t));
        else if (*conversion == 'f')
            text_add(html, "%.*f", conversion[-1] - '0', va_arg(arguments, double));
        else
            text_add(html, "%%");
        format = conversion + 1;
    }
    va_end(arguments);
}

void html_prose(Text *html, const char *sentence)
{
    AUTO_STRINGS Strings parts = strings_split(sentence, "`");
    if (parts.count % 2 == 0) {
        html_add(html, "%s", sentence);
        return;
    }
    for (size_t i = 0; i < parts.count; i++)
        html_add(html, i % 2 ? "<code>%s</code>" : "%s", parts.items[i]);
}

void html_paragraphs(Text *html, const Strings *sentences)
{
    FOR_EACH(sentence, *sentences) {
        html_add(html, "<p>");
        html_prose(html, sentence);
        html_add(html, "</p>\n");
    }
}

void html_insights(Text *html, const Report *report, const char *topic, int device)
{
    FOR_EACH(insight, report->diagnosis.insights)
        if (text_equal(insight->topic, topic) &&
            (device == NO_DEVICE || indices_contain(&insight->devices, device)))
            html_paragraphs(html, &insight->sentences);
}

void html_term(Text *html, const char *term, const char *value)
{
    if (!value)
        return;
    html_add(html, "<dt>%s</dt><dd>", term);
    html_prose(html, value);
    html_add(html, "</dd>\n");
}

void html_wrap(Text *html, const char *opening, Text *body, const char *closing)
{
    if (body->length > 0)
        text_add(html, "%s%s%s\n", opening, body->data, closing);
    text_clear(body);
}

void html_part(Text *html, const char *heading, Text *body)
{
    if (body->length > 0)
        html_add(html, "<h3>%s</h3>\n", heading);
    html_wrap(html, "", body, "");
}

void html_fold(Text *html, const char *title, Text *body)
{
    if (body->length > 0)
        html_add(html, "<details class=raw><summary>%s</summary>\n", title);
    html_wrap(html, "", body, "</details>");
}
