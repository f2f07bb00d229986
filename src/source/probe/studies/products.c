#include "source/probe/studies/products.h"

#define SPARSE_ONE_IN 20
/* Rounding in fp32 stays ten times below this; a wrong operand errs ten times above it. */
#define TOLERANCE 1e-4

size_t product_row_entries(const Product *product)
{
    return product->sparse ? product->rows / SPARSE_ONE_IN : product->rows;
}

size_t product_column(const Product *product, size_t row, size_t entry)
{
    if (!product->sparse)
        return entry;
    return entry * SPARSE_ONE_IN + data_word(row * product->rows + entry, 0) % SPARSE_ONE_IN;
}

double product_flops(const Product *product)
{
    return 2.0 * product->rows * product_row_entries(product) * product->columns;
}

double product_bytes(const Product *product)
{
    double entries = (double)product->rows * product_row_entries(product);
    double indices = product->sparse ? entries + product->rows + 1 : 0;
    return (entries + 2.0 * product->rows * product->columns) * sizeof(float) +
           indices * sizeof(int32_t);
}

bool product_cell_is(const Product *product, size_t row, size_t column, float value)
{
    size_t entries = product_row_entries(product);
    double sum = 0;
    for (size_t entry = 0; entry < entries; entry++)
        sum +=
            (double)data_float(row * entries + entry, SALT_MATRIX) *
            data_float(product_column(product, row, entry) * product->columns + column, SALT_RIGHT);
    return fabs(value - sum) <= TOLERANCE * sum;
}
