#include "model/facts.h"

#include <limits.h>

#define REASONS "unknown"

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

bool fact_known(const Facts *facts, const char *name)
{
    const json_t *value = json_object_get(facts, name);
    return value && !json_is_null(value);
}

double fact_number(const Facts *facts, const char *name)
{
    return value_to_number(json_object_get(facts, name));
}

double fact_number_at(const Facts *facts, const char *name, size_t position)
{
    return value_to_number(json_array_get(json_object_get(facts, name), position));
}

int fact_int(const Facts *facts, const char *name, int fallback)
{
    double value = fact_number(facts, name);
    return value == floor(value) && fabs(value) <= INT_MAX ? (int)value : fallback;
}

const char *fact_text(const Facts *facts, const char *name)
{
    return json_string_value(json_object_get(facts, name));
}

bool fact_is_true(const Facts *facts, const char *name)
{
    const json_t *value = json_object_get(facts, name);
    return json_is_true(value);
}

bool fact_is_false(const Facts *facts, const char *name)
{
    const json_t *value = json_object_get(facts, name);
    return json_is_false(value);
}

bool fact_lists(const Facts *facts, const char *name, const char *item)
{
    const json_t *list = json_object_get(facts, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), item))
            return true;
    return false;
}

const char *fact_reason(const Facts *facts, const char *name)
{
    return fact_text(json_object_get(facts, REASONS), name);
}

void fact_set(Facts *facts, const char *name, json_t *value)
{
    if (!value || json_is_null(value))
        return;
    json_object_set_new(facts, name, value);
    json_t *reasons = json_object_get(facts, REASONS);
    if (json_object_del(reasons, name) == 0 && json_object_size(reasons) == 0)
        json_object_del(facts, REASONS);
}

void fact_set_number(Facts *facts, const char *name, double value)
{
    fact_set(facts, name, value_of_number(value));
}

void fact_set_text(Facts *facts, const char *name, const char *value)
{
    fact_set(facts, name, value_of_text(value));
}

void fact_set_flag(Facts *facts, const char *name, bool value)
{
    fact_set(facts, name, json_boolean(value));
}

void fact_append(Facts *facts, const char *name, json_t *item)
{
    const json_t *list = json_object_get(facts, name);
    if (!json_is_array(list))
        fact_set(facts, name, json_array());
    if (item)
        json_array_append_new(json_object_get(facts, name), item);
}

void fact_set_unknown(Facts *facts, const char *name, const char *reason)
{
    if (fact_known(facts, name))
        return;
    const json_t *reasons = json_object_get(facts, REASONS);
    if (!json_is_object(reasons))
        json_object_set_new(facts, REASONS, json_object());
    json_object_set_new(json_object_get(facts, REASONS), name, value_of_text(reason));
}

void facts_merge(Facts *facts, const Facts *newer)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)newer, name, value)
        if (!text_equal(name, REASONS))
            fact_set(facts, name, json_deep_copy(value));
    json_t *reasons = json_object_get(newer, REASONS);
    json_object_foreach(reasons, name, value)
        fact_set_unknown(facts, name, json_string_value(value));
}
