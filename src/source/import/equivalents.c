#include "source/import/equivalents.h"

static const struct {
    FigureId figure;
    FigureId part, other_part; /* which add up to it; the second may be none */
    bool any_engine;           /* only a kernel can measure it, so the engine tells nothing apart */
} equivalents[] = {
    /* Each direction is timed while a longer copy runs the other way. */
    {FIGURE_HOST_BOTH, FIGURE_HOST_DUPLEX_TO_DEVICE, FIGURE_HOST_DUPLEX_FROM_DEVICE, false},
    /* Both chase pointers through pinned host memory. */
    {FIGURE_LATENCY_HOST, FIGURE_HOST_LATENCY, FIGURE_NONE, true},
};

static char *key_of(int device, const json_t *params)
{
    AUTO_FREE char *text = alloc_checked(json_dumps(params, JSON_SORT_KEYS));
    return text_format("%d %s", device, text);
}

/* {GPU and params: value} for each measurement of this figure. */
static json_t *values_of(const Report *report, FigureId id)
{
    json_t *values = json_object();
    FOR_EACH(measurement, report->measurements)
        if (id && measurement->figure == id && measurement->devices.count == 1) {
            AUTO_FREE char *key = key_of(measurement->devices.items[0], measurement->params);
            member_set_number(values, key, measurement->value);
        }
    return values;
}

static void add_equivalents(Report *report, size_t row)
{
    json_auto_t *present = values_of(report, equivalents[row].figure);
    json_auto_t *others = values_of(report, equivalents[row].other_part);
    FOR_EACH(part, report->measurements) {
        if (part->figure != equivalents[row].part || part->devices.count != 1)
            continue;
        json_auto_t *params = json_deep_copy(part->params);
        if (equivalents[row].any_engine)
            json_object_del(params, "engine");
        AUTO_FREE char *key = key_of(part->devices.items[0], params);
        double value = part->value + (equivalents[row].other_part ? member_number(others, key) : 0);
        if (!known(value) || member_known(present, key))
            continue;
        Measurement *own =
            report_measure(report, equivalents[row].figure, part->devices.items[0], value);
        json_object_update(own->params, params);
        json_object_update(own->details, part->details);
        member_set_number(present, key, value);
    }
}

void add_equivalent_figures(Report *report)
{
    for (size_t row = 0; row < COUNT_OF(equivalents); row++)
        add_equivalents(report, row);
}
