#pragma once

#include "render/text/page.h"

#include <jansson.h>

/* Draws the topology's "tree", with its "uplinks". */
void text_tree(Page *page, const json_t *topology);
/* "GPUs 0-3", from a JSON list of indices. */
char *describe_gpu_list(const json_t *list);
