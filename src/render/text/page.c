#include "render/text/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HANGING_INDENT 4

Page page_like(const Page *page)
{
    return (Page){.color = page->color, .unicode = page->unicode, .columns = page->columns};
}

int page_width(const Page *page)
{
    if (!page_is_narrow(page))
        return PAGE_WIDTH;
    return page->columns < NARROWEST_PAGE ? NARROWEST_PAGE : page->columns;
}

bool page_is_narrow(const Page *page)
{
    return page->columns > 0 && page->columns < PAGE_WIDTH;
}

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

int text_columns(const char *text)
{
    int columns = 0;
    for (; *text; text++)
        columns += starts_character(*text);
    return columns;
}

size_t text_bytes_in(const char *text, int columns)
{
    size_t length = 0;
    while (text[length] && (!starts_character(text[length]) || columns-- > 0))
        length++;
    return length;
}

/* Where the word that starts here ends. With `whole_commands`, what stands between backticks is
 * one word. */
static size_t word_end(const char *text, size_t at, bool whole_commands)
{
    for (at += strspn(text + at, " "); text[at] && text[at] != ' '; at++) {
        const char *closing = whole_commands && text[at] == '`' ? strchr(text + at + 1, '`') : NULL;
        at = closing ? (size_t)(closing - text) : at;
    }
    return at;
}

/* The bytes of `text` that fill one line. A word longer than the line stays whole: it may be a
 * command or a list to copy. */
static size_t line_length(const char *text, int columns, bool whole_commands)
{
    size_t room = text_bytes_in(text, columns), length = word_end(text, 0, whole_commands);
    for (size_t next; text[length] && (next = word_end(text, length, whole_commands)) <= room;)
        length = next;
    return length;
}

void page_wrap(Page *page, Style style, const char *lead, const char *later_lead, const char *text)
{
    int half = page_width(page) / 2;
    for (;; lead = later_lead) {
        int columns = (int)fmax(page_width(page) - text_columns(lead), half);
        size_t length = line_length(text, columns, page_is_narrow(page));
        AUTO_FREE char *line = alloc_checked(strndup(text, length));
        page_add(page, "%s", lead);
        page_add_styled(page, style, line);
        page_add(page, "\n");
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
    }
}

void page_styled_paragraph(Page *page, Style style, const char *lead, const char *text)
{
    /* So wide a lead would leave no room beside it. */
    bool above = page_is_narrow(page) && text_columns(lead) > page_width(page) / 2;
    AUTO_FREE char *blank = text_format("%*s", above ? HANGING_INDENT : text_columns(lead), "");
    if (above) {
        int length = (int)strlen(lead);
        while (length > 0 && lead[length - 1] == ' ')
            length--;
        page_add(page, "%.*s\n", length, lead);
    }
    page_wrap(page, style, above ? blank : lead, blank, text);
}

void page_paragraph(Page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    page_styled_paragraph(page, STYLE_PLAIN, lead, text);
}

void page_heading(Page *page, const char *heading)
{
    page_gap(page);
    page_styled_paragraph(page, STYLE_BOLD, "", heading);
}

void page_sentences(Page *page, const char *lead, const Strings *sentences)
{
    FOR_EACH(sentence, *sentences)
        page_styled_paragraph(page, STYLE_PLAIN, lead, sentence);
}

void page_list(Page *page, const char *lead, const Strings *items, const char *separator)
{
    /* What is not blank in the separator stays at the end of a line. */
    int mark = (int)strcspn(separator, " "), indent = text_columns(lead), column = indent;
    FOR_EACH(item, *items) {
        int end = column + text_columns(separator) + text_columns(item);
        bool breaks = item_position > 0 && end + mark > page_width(page);
        if (breaks)
            page_add(page, "%.*s\n%*s%s", mark, separator, indent, "", item);
        else
            page_add(page, "%s%s", item_position > 0 ? separator : lead, item);
        column = breaks || item_position == 0 ? indent + text_columns(item) : end;
    }
    if (items->count > 0)
        page_add(page, "\n");
}

void page_bar(Page *page, double share, int width)
{
    for (int cell = 0; cell < width; cell++) {
        bool filled = share * width >= cell + 0.5;
        page_add(page, "%s", page->unicode ? (filled ? "█" : "▁") : (filled ? "#" : "."));
    }
}
