#include "source/tracefile/kineto/products.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MOST_COUNTED 4096
#define MOST_LISTED 64

static const struct {
    const char *name;
    int first_factor; /* among its inputs */
} operators[] = {{"aten::mm", 0}, {"aten::addmm", 1}, {"aten::bmm", 0}, {"aten::baddbmm", 1}};

static const struct {
    const char *given, *name;
} types[] = {
    {"c10::BFloat16,", "bf16"},  {"c10::Half,", "fp16"},  {"float,", "fp32"},
    {"double,", "fp64"},         {"c10::Float8_", "fp8"}, {"signed char,", "int8"},
    {"c10::complex", "complex"},
};

typedef struct {
    int64_t m, n, k;
    const char *type;
} Shape;

typedef struct {
    Shape shape;
    int64_t calls;
    double work;
} ProductCalls;

static const char *skip_items(const char *list, char separator, int count)
{
    for (const char *next; count > 0; count--)
        list = (next = strchr(list, separator)) ? next + 1 : "";
    return list;
}

/* Of one input, "2,3,4,;": the batch if it has one, the rows and the columns. */
static bool read_sizes(const char *list, int64_t sizes[3])
{
    sizes[0] = sizes[1] = sizes[2] = 1;
    int count = 0;
    for (char *end; *list != ';'; list = end + 1, count++) {
        memmove(sizes, sizes + 1, 2 * sizeof *sizes);
        sizes[2] = strtoll(list, &end, 10);
        if (*end != ',' || sizes[2] <= 0 || sizes[2] > INT32_MAX)
            return false;
    }
    return count == 2 || count == 3;
}

static const char *type_of(const char *list)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_starts_with(list, types[i].given))
            return types[i].name;
    return "other";
}

void products_count(Map *products, const ParsedEvent *event)
{
    const char *inputs = event_text(event, event_has(event, KEY_INPUT_SIZES) ? KEY_INPUT_SIZES
                                                                             : KEY_OLD_INPUT_SIZES);
    for (size_t i = 0; *inputs && i < COUNT_OF(operators); i++) {
        int first = operators[i].first_factor;
        int64_t left[3], right[3];
        if (!text_equal(event_text(event, KEY_NAME), operators[i].name) ||
            !read_sizes(skip_items(inputs, ';', first), left) ||
            !read_sizes(skip_items(inputs, ';', first + 1), right))
            continue;
        Shape shape = {left[1], right[2], left[2],
                       type_of(skip_items(event_text(event, KEY_INPUT_TYPES), ',', first))};
        if (map_count(products) == MOST_COUNTED && !map_find(products, &shape, sizeof shape))
            return;
        ProductCalls *product = map_at(products, &shape, sizeof shape, sizeof *product);
        product->shape = shape;
        product->calls++;
        product->work += (double)left[0] * (double)shape.m * (double)shape.n * (double)shape.k;
    }
}

static int by_work(const void *left, const void *right)
{
    const ProductCalls *a = left, *b = right;
    return (a->work < b->work) - (a->work > b->work)
               ?: memcmp(&a->shape, &b->shape, offsetof(Shape, type))
                      ?: strcmp(a->shape.type, b->shape.type);
}

json_t *products_to_json(const Map *products)
{
    LIST(ProductCalls) sorted = {0};
    FOR_EACH_IN_MAP(ProductCalls, product, *products)
    LIST_ADD(sorted, *product);
    if (sorted.count == 0)
        return NULL;
    qsort(sorted.items, sorted.count, sizeof(ProductCalls), by_work);
    json_t *list = json_array();
    for (size_t i = 0; i < sorted.count && i < MOST_LISTED; i++) {
        const Shape *shape = &sorted.items[i].shape;
        json_array_append_new(list,
                              json_pack("{sI sI sI ss sI}", "m", (json_int_t)shape->m, "n",
                                        (json_int_t)shape->n, "k", (json_int_t)shape->k, "type",
                                        shape->type, "calls", (json_int_t)sorted.items[i].calls));
    }
    free(sorted.items);
    return list;
}
