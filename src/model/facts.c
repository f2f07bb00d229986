#include "model/facts.h"

bool member_is_fact(const char *name)
{
    return !text_equal(name, FACT_REASONS) && !text_equal(name, FACT_ORIGINS);
}

json_t *fact_get(const Facts *facts, FactId fact)
{
    return json_object_get(facts, fact_catalog[fact].name);
}

bool fact_known(const Facts *facts, FactId fact)
{
    return member_known(facts, fact_catalog[fact].name);
}

double fact_number(const Facts *facts, FactId fact)
{
    return member_number(facts, fact_catalog[fact].name);
}

int fact_int(const Facts *facts, FactId fact, int fallback)
{
    return member_int(facts, fact_catalog[fact].name, fallback);
}

const char *fact_text(const Facts *facts, FactId fact)
{
    return member_text(facts, fact_catalog[fact].name);
}

bool fact_is_true(const Facts *facts, FactId fact)
{
    return member_is_true(facts, fact_catalog[fact].name);
}

bool fact_is_false(const Facts *facts, FactId fact)
{
    return member_is_false(facts, fact_catalog[fact].name);
}

const char *fact_reason(const Facts *facts, FactId fact)
{
    return fact_text(json_object_get(facts, FACT_REASONS), fact);
}

/* `table` is FACT_REASONS or FACT_ORIGINS, which is never left empty. */
static void drop_from(Facts *facts, const char *table, const char *name)
{
    json_t *entries = json_object_get(facts, table);
    if (json_object_del(entries, name) == 0 && json_object_size(entries) == 0)
        json_object_del(facts, table);
}

void fact_set_named(Facts *facts, const char *name, json_t *value)
{
    if (!value || json_is_null(value))
        return;
    json_object_set_new(facts, name, value);
    drop_from(facts, FACT_REASONS, name);
    drop_from(facts, FACT_ORIGINS, name);
}

void fact_set(Facts *facts, FactId fact, json_t *value)
{
    fact_set_named(facts, fact_catalog[fact].name, value);
}

void fact_set_number(Facts *facts, FactId fact, double value)
{
    fact_set(facts, fact, value_of_number(value));
}

void fact_set_text(Facts *facts, FactId fact, const char *value)
{
    fact_set(facts, fact, value_of_text(value));
}

void fact_set_flag(Facts *facts, FactId fact, bool value)
{
    fact_set(facts, fact, json_boolean(value));
}

void fact_append(Facts *facts, FactId fact, json_t *item)
{
    if (!fact_known(facts, fact))
        fact_set(facts, fact, json_array());
    member_append(facts, fact_catalog[fact].name, item);
}

void fact_set_unknown(Facts *facts, FactId fact, const char *reason)
{
    if (!fact_known(facts, fact))
        json_object_set_new(member_object(facts, FACT_REASONS), fact_catalog[fact].name,
                            value_of_text(reason));
}

void fact_remove(Facts *facts, FactId fact)
{
    json_object_del(facts, fact_catalog[fact].name);
    drop_from(facts, FACT_ORIGINS, fact_catalog[fact].name);
}

void facts_merge(Facts *facts, const Facts *newer)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)newer, name, value)
        if (member_is_fact(name))
            fact_set_named(facts, name, json_deep_copy(value));
    json_t *origins = json_object_get(newer, FACT_ORIGINS);
    json_object_foreach(origins, name, value)
        member_set(member_object(facts, FACT_ORIGINS), name, json_incref(value));
    json_t *reasons = json_object_get(newer, FACT_REASONS);
    json_object_foreach(reasons, name, value)
        if (!member_known(facts, name))
            json_object_set(member_object(facts, FACT_REASONS), name, value);
}
