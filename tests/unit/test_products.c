#include "source/probe/studies/products.h"
#include "support/unit.h"

#define ROWS 400
#define COLUMNS 3

/* The matrix spelled out in full, multiplied in fp32 as a library would. */
static float plain_cell(const Product *product, size_t row, size_t column, bool transposed)
{
    size_t entries = product_row_entries(product);
    AUTO_FREE float *matrix = alloc_zeroed((size_t)ROWS * ROWS, sizeof(float));
    for (size_t i = 0; i < ROWS * entries; i++)
        matrix[i / entries * ROWS + product_column(product, i / entries, i % entries)] =
            data_float(i, SALT_MATRIX);
    float sum = 0;
    for (size_t k = 0; k < ROWS; k++)
        sum += matrix[transposed ? k * ROWS + row : row * ROWS + k] *
               data_float(k * COLUMNS + column, SALT_RIGHT);
    return sum;
}

TEST(the_reference_takes_a_right_product_and_refuses_wrong_ones)
{
    for (int sparse = 0; sparse < 2; sparse++) {
        Product product = {ROWS, COLUMNS, sparse};
        assert_true(product_cell_is(&product, 7, 2, plain_cell(&product, 7, 2, false)));
        assert_false(product_cell_is(&product, 7, 2, plain_cell(&product, 7, 2, true)));
        assert_false(product_cell_is(&product, 7, 2, plain_cell(&product, 7, 1, false)));
        assert_false(product_cell_is(&product, 7, 2, NAN));
    }
}

TEST(sparse_rows_are_valid_csr_and_a_twentieth_full)
{
    Product product = {4096, 1, true};
    size_t entries = product_row_entries(&product), like_first_row = 0;
    assert_near(entries / 4096.0, 0.05, 0.0005);
    for (size_t entry = 1; entry < entries; entry++) {
        size_t column = product_column(&product, 9, entry);
        assert_in_range(column, product_column(&product, 9, entry - 1) + 1, 4095);
        like_first_row += column == product_column(&product, 0, entry);
    }
    assert_in_range(like_first_row, 0, entries / 5);
}

TEST(work_and_traffic_are_counted)
{
    assert_near(product_flops(&(Product){4096, 1024, false}), 34359738368.0, 0);
    assert_near(product_bytes(&(Product){4096, 1024, false}), 96.0 * MIB, 0);
    assert_near(product_bytes(&(Product){100, 1, true}), 500 * 8 + 101 * 4 + 200 * 4, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_takes_a_right_product_and_refuses_wrong_ones),
        cmocka_unit_test(sparse_rows_are_valid_csr_and_a_twentieth_full),
        cmocka_unit_test(work_and_traffic_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
