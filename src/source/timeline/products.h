/* The sizes of a job's matrix products, counted in bounded memory. */
#pragma once

#include "base/map.h"
#include "model/members.h"

#include <stdint.h>

/* An m by k matrix times a k by n one. */
typedef struct {
    int64_t m, n, k;
    const char *type; /* a constant */
} ProductShape;

void products_add(Map *products, ProductShape shape, double batch);
/* From a line of cuBLASLt's log. Its wording is no contract, so what is not understood is left
 * out. */
void products_add_logged(Map *products, const char *line);
/* A PROGRAM_PRODUCTS, the most work first; NULL for none. */
json_t *products_to_json(const Map *products);
