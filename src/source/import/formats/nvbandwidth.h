/* nvbandwidth's test cases, as its text and its JSON both give them. */
#pragma once

#include "source/import/formats/grid.h"

/* `name` is empty where the paste lacks it; the description then stands in. */
void nvbandwidth_record(const char *name, const char *description, const Grid *grid,
                        ToolOutput *output);
/* From "0: NAME (00000000:3b:00)"; false if the text is not that. */
bool nvbandwidth_take_device(const char *text, ToolOutput *output);

/* `json` may be NULL or have any shape. */
void nvbandwidth_read_json(const json_t *json, ToolOutput *output);
