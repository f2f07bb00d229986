#include "source/import/formats/nccl_row.h"

#include "base/numbers.h"

#include <string.h>

double nccl_element_bytes(const char *type)
{
    int bits;
    if (scan(type, "int%d$", &bits) || scan(type, "uint%d$", &bits) ||
        scan(type, "bfloat%d$", &bits))
        return bits / 8.0;
    return scan(type, "float$") || scan(type, "int$") ? 4
           : scan(type, "double$")                    ? 8
           : scan(type, "half$")                      ? 2
           : scan(type, "f8e") || scan(type, "char$") ? 1
                                                      : NAN;
}

/* A rate has two decimals, or fewer once it needs the room; then a word must follow it. */
static const char *read_figures(const char *text, NcclRow *row)
{
    double time, algorithm_rate, bus_rate, wrong;
    Word errors = {0};
    const char *rest = scan(text, " %f %f", &time, &algorithm_rate);
    const char *end = scan(rest, " %f", &bus_rate);
    if (!end || *rest != ' ' || (*end != ' ' && !scan(rest, " %2$", &bus_rate)))
        return NULL;
    if (!(bus_rate <= row->bus_rate)) {
        row->algorithm_rate = algorithm_rate;
        row->bus_rate = bus_rate;
    }
    end = scan(end, " %w", &errors);
    if (scan(errors.text, "%f$", &wrong))
        row->wrong += wrong;
    return end ?: "";
}

bool nccl_read_row(const char *line, NcclRow *row)
{
    *row = (NcclRow){.root = -1, .bus_rate = NAN};
    const char *rest = scan(line, "%f", &row->bytes);
    rest = rest && *rest == ' ' ? scan(rest, " %f %w", &row->elements, &row->type) : NULL;
    if (!rest || !known(nccl_element_bytes(row->type.text)))
        return false;
    if (*rest && is_letter(rest[1]))
        rest = scan(rest, " %w", &row->operation);
    /* A root is a whole number with three figures after it, of which the last has a fraction. */
    int root;
    double figure;
    const char *after_root = scan(rest, " %d", &root);
    Word errors;
    bool rooted = after_root && *after_root == ' ' &&
                  scan(after_root, " %f %f %w", &figure, &figure, &errors) &&
                  strchr(errors.text, '.');
    if (rooted)
        row->root = root;
    rest = scan(rest, " -1") ?: rooted ? after_root : rest;
    rest = read_figures(rest, row);
    /* With per-iteration statistics other columns follow the first group. */
    NcclRow second = *row;
    const char *end = rest ? read_figures(rest, &second) : NULL;
    if (end && strcspn(end + (*end == ' '), " ") + 1 >= strlen(end))
        *row = second;
    return rest;
}
