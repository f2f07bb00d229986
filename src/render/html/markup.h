/* Writing HTML. Only a format's own text is markup: whatever is passed for %s is escaped, so a
 * name from a report cannot become anything but text. */
#pragma once

#include "render/view/words.h"

/* Knows %s (NULL is empty), %d, %zu, %% and %.Nf. */
void html_add(Text *html, const char *format, ...) PRINTF_LIKE(2);
/* A sentence, with what stands between backticks set as code. */
void html_prose(Text *html, const char *sentence);
void html_paragraphs(Text *html, const Strings *sentences);
/* The sentences of every insight with this topic about this device, or about any for NO_DEVICE. */
void html_insights(Text *html, const Report *report, const char *topic, int device);
/* A row of a <dl>; nothing if `value` is NULL. */
void html_term(Text *html, const char *term, const char *value);
/* Moves `body` into `html` between the two pieces of markup, unless it is empty. */
void html_wrap(Text *html, const char *opening, Text *body, const char *closing);
/* The same under a heading of the third level. */
void html_part(Text *html, const char *heading, Text *body);
/* The same folded away, and not printed unless it is opened. */
void html_fold(Text *html, const char *title, Text *body);
