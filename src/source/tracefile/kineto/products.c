#include "source/tracefile/kineto/products.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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
        ProductShape shape = {left[1], right[2], left[2],
                              type_of(skip_items(event_text(event, KEY_INPUT_TYPES), ',', first))};
        products_add(products, shape, (double)left[0]);
    }
}
