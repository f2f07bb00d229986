#include "model/variants.h"

#include <string.h>

static bool has_param(const Facts *params, char *assignment)
{
    char *value = assignment + strcspn(assignment, "=");
    if (*value)
        *value++ = '\0';
    double number;
    if (text_to_number(value, -INFINITY, INFINITY, &number))
        return fact_number(params, assignment) == number;
    if (text_equal(value, "false"))
        return fact_is_false(params, assignment);
    return text_equal(fact_text(params, assignment), value);
}

static bool has_params(const Facts *params, const char *wanted)
{
    AUTO_STRINGS Strings assignments = strings_split(wanted, " ");
    FOR_EACH(assignment, assignments)
        if (!has_param(params, assignment))
            return false;
    return true;
}

const Measurement *report_variant(const Report *report, const char *id, int device,
                                  const char *params, ...)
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
