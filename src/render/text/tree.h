#pragma once

#include "render/text/page.h"

#include <jansson.h>

/* Draws the topology's "tree", with its "uplinks". */
void text_tree(Page *page, const json_t *topology);
