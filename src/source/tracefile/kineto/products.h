/* The sizes of the matrix products, in a trace that was recorded with record_shapes. */
#pragma once

#include "source/timeline/products.h"
#include "source/tracefile/event.h"

/* Does nothing unless the operator is a product whose inputs are given. */
void products_count(Map *products, const ParsedEvent *event);
