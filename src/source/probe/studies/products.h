/* The matrix products that `linalg` times, and their reference on the CPU.
 *
 * result = A x right, in fp32 and row-major. A is square, and dense or in CSR form. */
#pragma once

#include "source/probe/studies/common.h"

enum { SALT_MATRIX = 5, SALT_RIGHT, SALT_RESULT };

typedef struct {
    size_t rows;
    size_t columns; /* of the right side and the result: 1 for a vector */
    bool sparse;
} Product;

/* All of a row if it is dense, and a twentieth if it is sparse. */
size_t product_row_entries(const Product *product);
/* The column of a row's entry: ascending, and scattered at random if the row is sparse. */
size_t product_column(const Product *product, size_t row, size_t entry);
double product_flops(const Product *product);
/* Of all operands, which is also the least that must pass to or from memory. */
double product_bytes(const Product *product);
/* Whether a cell of the result is right, for operands that hold the pattern with the salts above.
 */
bool product_cell_is(const Product *product, size_t row, size_t column, float value);
