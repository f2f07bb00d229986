/* The table of causes, for people and for scripts. */
#pragma once

#include "model/catalog.h"
#include "render/text/page.h"

/* With NULL for `cause`, both cover all. */
void causes_text(Page *page, const Cause *cause);
void causes_json(Page *page, const Cause *cause);
void causes_markdown(Page *page);
