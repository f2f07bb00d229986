#include "model/report.h"

#include <string.h>

bool measurement_is_of(const Measurement *measurement, FigureId id, int device)
{
    return measurement->devices.count == 1 && measurement->devices.items[0] == device &&
           measurement->figure == id;
}

bool measurement_has_param(const Measurement *measurement, const char *name, const char *value)
{
    return text_equal(member_text(measurement->params, name), value);
}

Measurement *report_find(const Report *report, FigureId id, int device)
{
    Measurement *first = NULL;
    FOR_EACH(measurement, report->measurements) {
        if (!measurement_is_of(measurement, id, device))
            continue;
        if (json_object_size(measurement->params) == 0)
            return measurement;
        if (!first)
            first = measurement;
    }
    return first;
}

double report_value(const Report *report, FigureId id, int device)
{
    const Measurement *measurement = report_find(report, id, device);
    return measurement ? measurement->value : NAN;
}

bool measurement_is_plain(const Measurement *measurement)
{
    const json_t *params = measurement->params;
    size_t count = json_object_size(params);
    if (!(measurement->value > 0 || text_equal(measurement->unit, "share")) ||
        !known(measurement->value))
        return false;
    if (count == 0)
        return true;
    /* A kernel trails the copy engine across the link, but not within the card. */
    bool engine_fits =
        text_equal(member_text(params, "engine"), "copy") ||
        (member_known(params, "engine") && !text_starts_with(measurement->id, "host."));
    return count ==
           (size_t)engine_fits + member_known(params, "source") + member_known(params, "run");
}

static bool has_param(const json_t *params, char *assignment)
{
    char *value = assignment + strcspn(assignment, "=");
    if (*value)
        *value++ = '\0';
    double number;
    if (text_to_number(value, -INFINITY, INFINITY, &number))
        return member_number(params, assignment) == number;
    if (text_equal(value, "false"))
        return member_is_false(params, assignment);
    return text_equal(member_text(params, assignment), value);
}

static bool has_params(const json_t *params, const char *wanted)
{
    AUTO_STRINGS Strings assignments = strings_split(wanted, " ");
    FOR_EACH(assignment, assignments)
        if (!has_param(params, assignment))
            return false;
    return true;
}

const Measurement *report_variant(const Report *report, FigureId id, int device, const char *params,
                                  ...)
{
    va_list arguments;
    va_start(arguments, params);
    AUTO_FREE char *wanted = text_vformat(params, arguments);
    va_end(arguments);
    FOR_EACH(measurement, report->measurements)
        if (measurement_is_of(measurement, id, device) && has_params(measurement->params, wanted))
            return measurement;
    return NULL;
}
