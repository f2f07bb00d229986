/* The sizes of the matrix products, in a trace that was recorded with record_shapes. */
#pragma once

#include "base/map.h"
#include "source/tracefile/event.h"

#include <jansson.h>

/* Does nothing unless the operator is a product whose inputs are given. */
void products_count(Map *products, const ParsedEvent *event);
/* Those with the most arithmetic first, as a new array; NULL if there are none. */
json_t *products_to_json(const Map *products);
