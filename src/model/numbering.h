/* Numbers texts in the order in which they are first seen, in constant time for each. */
#pragma once

#include <jansson.h>

/* `table` is a JSON object; its size is the next number. */
static inline size_t number_for(json_t *table, const char *text)
{
    const json_t *number = json_object_get(table, text);
    if (number)
        return (size_t)json_integer_value(number);
    size_t next = json_object_size(table);
    json_object_set_new_nocheck(table, text, json_integer((json_int_t)next));
    return next;
}
