#include "source/timeline/products.h"

#include <stdlib.h>
#include <string.h>

#define MOST_COUNTED 4096
#define MOST_LISTED 64

typedef struct {
    double calls, work;
} ProductSum;

void products_add(Map *products, ProductShape shape, double batch)
{
    if (map_count(products) == MOST_COUNTED && !map_find(products, &shape, sizeof shape))
        return;
    ProductSum *sum = map_at(products, &shape, sizeof shape, sizeof *sum);
    sum->calls++;
    sum->work += batch * (double)shape.m * (double)shape.n * (double)shape.k;
}

/* The number after `key` within the brackets of a description such as "Adesc=[rows=8 cols=4]". */
static int64_t logged_size(const char *line, const char *description, const char *key)
{
    const char *start = strstr(line, description), *at = start ? strstr(start, key) : NULL;
    int64_t size = at && !memchr(start, ']', at - start) ? strtoll(at + strlen(key), NULL, 10) : 0;
    return size > 0 && size <= INT32_MAX ? size : 0;
}

void products_add_logged(Map *products, const char *line)
{
    static const struct {
        const char *logged, *type;
    } types[] = {
        {"Adesc=[type=R_16BF", "bf16"}, {"Adesc=[type=R_16F", "fp16"},
        {"Adesc=[type=R_32F", "fp32"},  {"Adesc=[type=R_64F", "fp64"},
        {"Adesc=[type=R_8F", "fp8"},    {"Adesc=[type=R_8I", "int8"},
    };
    ProductShape shape = {
        .m = logged_size(line, "Ddesc=", "rows="),
        .n = logged_size(line, "Ddesc=", "cols="),
        .k = logged_size(line, "Adesc=", strstr(line, "transa=OP_T") ? "rows=" : "cols="),
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strstr(line, types[i].logged))
            shape.type = types[i].type;
    if (shape.type && shape.m && shape.n && shape.k)
        products_add(products, shape, fmax(1, logged_size(line, "Ddesc=", "batchCount=")));
}

static double work_of(const void *sum)
{
    return ((const ProductSum *)sum)->work;
}

json_t *products_to_json(const Map *products)
{
    MapValues largest = map_greatest(products, work_of, MOST_LISTED);
    json_t *list = largest.count > 0 ? json_array() : NULL;
    FOR_EACH(sum, largest) {
        ProductShape shape;
        memcpy(&shape, map_key(sum), sizeof shape);
        json_array_append_new(list, json_pack("{sI sI sI ss sI}", "m", (json_int_t)shape.m, "n",
                                              (json_int_t)shape.n, "k", (json_int_t)shape.k, "type",
                                              shape.type, "calls",
                                              (json_int_t)((const ProductSum *)sum)->calls));
    }
    free(largest.items);
    return list;
}
