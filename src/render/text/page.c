#include "render/text/page.h"

#include <stdlib.h>
#include <string.h>

void page_add_styled(Page *page, Style style, const char *text)
{
    static const char *const codes[] = {"", "1", "2", "32", "33", "31"};
    if (page->color && style != STYLE_PLAIN)
        page_add(page, "\033[%sm%s\033[0m", codes[style], text);
    else
        page_add(page, "%s", text);
}

void page_gap(Page *page)
{
    const Text *text = &page->text;
    if (text->length > 1 && text->data[text->length - 2] != '\n')
        page_add(page, "\n");
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

/* The bytes of `text` that fill one line, ending between words where possible. */
static size_t line_length(const char *text, size_t columns)
{
    size_t length = 0, last_space = 0;
    for (size_t used = 0; text[length]; length++) {
        if (text[length] == ' ')
            last_space = length;
        if (starts_character(text[length]) && used++ == columns)
            break;
    }
    if (!text[length])
        return length;
    /* A word longer than the line stays whole: it may be a command or a list to copy. */
    return last_space > 0 ? last_space : length + strcspn(text + length, " ");
}

void page_styled_paragraph(Page *page, Style style, const char *lead, const char *text)
{
    size_t indent = 0;
    for (const char *next = lead; *next; next++)
        indent += starts_character(*next);
    size_t columns = indent < PAGE_WIDTH / 2 ? PAGE_WIDTH - indent : PAGE_WIDTH / 2;

    page_add(page, "%s", lead);
    for (;;) {
        size_t length = line_length(text, columns);
        AUTO_FREE char *line = alloc_checked(strndup(text, length));
        page_add_styled(page, style, line);
        page_add(page, "\n");
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        page_add(page, "%*s", (int)indent, "");
    }
}

void page_paragraph(Page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    page_styled_paragraph(page, STYLE_PLAIN, lead, text);
}

void page_bar(Page *page, double share, int width)
{
    for (int cell = 0; cell < width; cell++) {
        bool filled = share * width >= cell + 0.5;
        page_add(page, "%s", page->unicode ? (filled ? "█" : "▁") : (filled ? "#" : "."));
    }
}
