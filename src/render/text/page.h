/* Text laid out for a terminal. */
#pragma once

#include "base/text.h"

#define PAGE_WIDTH 80
#define NARROWEST_PAGE 40

typedef struct {
    Text text;
    bool color;
    bool unicode; /* block characters may be used */
    int columns;  /* of the terminal; 0 for none */
} Page;

/* An empty page for the same terminal. */
Page page_like(const Page *page);
/* From NARROWEST_PAGE to PAGE_WIDTH. */
int page_width(const Page *page);
bool page_is_narrow(const Page *page);
/* The columns that UTF-8 text takes, and the bytes of it that fill so many columns. */
int text_columns(const char *text);
size_t text_bytes_in(const char *text, int columns);

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

/* Adds text as it is. */
#define page_add(page, ...) text_add(&(page)->text, __VA_ARGS__)
void page_add_styled(Page *page, Style style, const char *text);
/* One empty line, unless the page is empty or ends with one. */
void page_gap(Page *page);
/* `lead`, then the text wrapped to the page with later lines under its start, and a line end. */
void page_paragraph(Page *page, const char *lead, const char *format, ...) PRINTF_LIKE(3);
void page_styled_paragraph(Page *page, Style style, const char *lead, const char *text);
/* The same with a lead of their own for the later lines. */
void page_wrap(Page *page, Style style, const char *lead, const char *later_lead, const char *text);
/* A gap, and a paragraph in bold. */
void page_heading(Page *page, const char *heading);
/* A paragraph for each. */
void page_sentences(Page *page, const char *lead, const Strings *sentences);
/* Like a paragraph, but lines break only between the items. Adds nothing for none. */
void page_list(Page *page, const char *lead, const Strings *items, const char *separator);
/* A bar of `width` cells, `share` of them filled. */
void page_bar(Page *page, double share, int width);
