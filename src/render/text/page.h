/* Text laid out for a terminal. */
#pragma once

#include "base/text.h"

#define PAGE_WIDTH 80

typedef struct {
    Text text;
    bool color;
    bool unicode; /* block characters may be used */
} Page;

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

/* Adds text as it is. */
#define page_add(page, ...) text_add(&(page)->text, __VA_ARGS__)
void page_add_styled(Page *page, Style style, const char *text);
/* One empty line, unless the page is empty or ends with one. */
void page_gap(Page *page);
/* `lead`, then the text wrapped to the page with later lines under its start, and a line end. */
void page_paragraph(Page *page, const char *lead, const char *format, ...) PRINTF_LIKE(3);
void page_styled_paragraph(Page *page, Style style, const char *lead, const char *text);
/* A bar of `width` cells, `share` of them filled. */
void page_bar(Page *page, double share, int width);
