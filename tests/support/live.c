#include "support/live.h"

static bool has_type(const json_t *value, FactType type)
{
    switch (type) {
    case TYPE_NUMBER:
        return json_is_number(value);
    case TYPE_NUMBER_OR_FALSE:
        return json_is_number(value) || json_is_false(value);
    case TYPE_TEXT:
        return json_is_string(value);
    case TYPE_FLAG:
        return json_is_boolean(value);
    case TYPE_LIST:
        return json_is_array(value);
    case TYPE_OBJECT:
        return json_is_object(value);
    }
    return false;
}

bool live_facts(const Facts *facts, Error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)facts, name, value) {
        if (text_equal(name, FACT_REASONS))
            continue;
        FactId fact = fact_named(name);
        if (!fact)
            return fail(error, "there is no fact \"%s\".", name);
        if (!(fact_catalog[fact].writers & BY_LIVE))
            return fail(error, "no live source records \"%s\".", name);
        if (!json_is_null(value) && !has_type(value, fact_catalog[fact].type))
            return fail(error, "the fact \"%s\" has the wrong type.", name);
    }
    return true;
}

bool live_report(const Report *report, ProbeId probe, Error *error)
{
    FOR_EACH(device, report->devices)
        if (!live_facts(device->facts, error))
            return false;
    FOR_EACH(measurement, report->measurements)
        if (!probe || figure_catalog[measurement->figure].probe != probe)
            return fail(error, "\"%s\" is no figure of the running probe.", measurement->id);
    return live_facts(report->host, error);
}
