#include "model/report.h"

static const char *const kind_names[] = {
    [ORIGIN_LIVE] = "live", [ORIGIN_PROGRAM] = "program", [ORIGIN_PASTE] = "paste"};

json_t *origin_to_json(Origin origin)
{
    json_t *json = json_object();
    member_set_text(json, "kind", kind_names[origin.kind]);
    member_set_text(json, "tool", origin.tool);
    member_set_text(json, "time", origin.time);
    return json;
}

Origin origin_from_json(const json_t *json, Origin otherwise)
{
    for (OriginKind kind = 0; json && kind < COUNT_OF(kind_names); kind++)
        if (text_equal(member_text(json, "kind"), kind_names[kind]))
            return (Origin){kind, member_text(json, "tool"), member_text(json, "time")};
    return otherwise;
}

void fact_set_origin(Facts *facts, FactId fact, Origin origin)
{
    member_set(member_object(facts, FACT_ORIGINS), fact_catalog[fact].name, origin_to_json(origin));
}

Origin report_origin(const Report *report)
{
    return (Origin){report->origin, NULL, report->origin == ORIGIN_PASTE ? NULL : report->time};
}

Origin fact_origin(const Report *report, const Facts *facts, FactId fact)
{
    return origin_from_json(fact_get(json_object_get(facts, FACT_ORIGINS), fact),
                            report_origin(report));
}

Origin measurement_origin(const Report *report, const Measurement *measurement)
{
    const char *tool = member_text(measurement->params, "source");
    return origin_from_json(measurement->origin,
                            tool ? (Origin){ORIGIN_PASTE, tool, NULL} : report_origin(report));
}

Origin incident_origin(const Report *report, const Incident *incident)
{
    return origin_from_json(incident->origin, report_origin(report));
}
