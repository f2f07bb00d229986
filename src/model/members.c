#include "model/members.h"

#include <limits.h>

json_t *value_of_text(const char *text)
{
    if (!text)
        return json_null();
    AUTO_FREE char *safe = text_printable(text);
    return json_string(safe);
}

json_t *value_of_number(double number)
{
    if (!known(number))
        return json_null();
    if (number == floor(number) && fabs(number) < 0x1p53)
        return json_integer((json_int_t)number);
    return json_real(number);
}

double value_to_number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

int value_to_int(const json_t *value, int fallback)
{
    double number = value_to_number(value);
    return number == floor(number) && fabs(number) <= INT_MAX ? (int)number : fallback;
}

bool member_known(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return value && !json_is_null(value);
}

double member_number(const json_t *object, const char *name)
{
    return value_to_number(json_object_get(object, name));
}

double member_number_at(const json_t *object, const char *name, size_t position)
{
    return value_to_number(json_array_get(json_object_get(object, name), position));
}

int member_int(const json_t *object, const char *name, int fallback)
{
    return value_to_int(json_object_get(object, name), fallback);
}

const char *member_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool member_is_true(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_true(value);
}

bool member_is_false(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_false(value);
}

bool member_lists(const json_t *object, const char *name, const char *item)
{
    const json_t *list = json_object_get(object, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), item))
            return true;
    return false;
}

void member_set(json_t *object, const char *name, json_t *value)
{
    if (value && !json_is_null(value))
        json_object_set_new(object, name, value);
}

void member_set_number(json_t *object, const char *name, double value)
{
    member_set(object, name, value_of_number(value));
}

void member_set_text(json_t *object, const char *name, const char *value)
{
    member_set(object, name, value_of_text(value));
}

void member_set_flag(json_t *object, const char *name, bool value)
{
    member_set(object, name, json_boolean(value));
}

void member_append(json_t *object, const char *name, json_t *item)
{
    const json_t *list = json_object_get(object, name);
    if (!json_is_array(list))
        member_set(object, name, json_array());
    if (item)
        json_array_append_new(json_object_get(object, name), item);
}

json_t *member_object(json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    if (!json_is_object(member))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}
