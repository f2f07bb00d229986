#include "base/timestamp.h"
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

Origin fact_origin_named(const Facts *facts, const char *name, Origin otherwise)
{
    return origin_from_json(json_object_get(json_object_get(facts, FACT_ORIGINS), name), otherwise);
}

void fact_set_origin_named(Facts *facts, const char *name, Origin origin)
{
    member_set(member_object(facts, FACT_ORIGINS), name, origin_to_json(origin));
}

void fact_set_origin(Facts *facts, FactId fact, Origin origin)
{
    fact_set_origin_named(facts, fact_catalog[fact].name, origin);
}

static double moment_or_never(Origin origin)
{
    return fmax(timestamp_seconds(origin.time), -INFINITY);
}

int origin_compare(Origin a, Origin b)
{
    if ((a.kind == ORIGIN_PASTE) != (b.kind == ORIGIN_PASTE))
        return a.kind == ORIGIN_PASTE ? 1 : -1;
    double of_a = moment_or_never(a), of_b = moment_or_never(b);
    return (of_a < of_b) - (of_a > of_b);
}

Origin report_origin(const Report *report)
{
    return (Origin){report->origin, NULL, report->origin == ORIGIN_PASTE ? NULL : report->time};
}

Origin fact_origin(const Report *report, const Facts *facts, FactId fact)
{
    return fact_origin_named(facts, fact_catalog[fact].name, report_origin(report));
}

/* A pasted figure names its tool in its params, which makes a stored origin needless. */
static Origin implied_origin(const Report *report, const Measurement *measurement)
{
    const char *tool = member_text(measurement->params, "source");
    return tool ? (Origin){ORIGIN_PASTE, tool, NULL} : report_origin(report);
}

Origin measurement_origin(const Report *report, const Measurement *measurement)
{
    return origin_from_json(measurement->origin, implied_origin(report, measurement));
}

static void facts_mark_origins(Facts *facts, Origin origin)
{
    json_auto_t *shared = origin_to_json(origin);
    json_t *origins = member_object(facts, FACT_ORIGINS);
    const char *name;
    json_t *value;
    json_object_foreach(facts, name, value)
        if (member_is_fact(name) && !member_known(origins, name))
            member_set(origins, name, json_incref(shared));
}

static void mark_entries(json_t *list, Origin origin)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        if (json_is_object(entry) && !member_known(entry, "origin"))
            member_set(entry, "origin", origin_to_json(origin));
    }
}

void report_mark_origins(Report *report, Origin origin)
{
    facts_mark_origins(report->host, origin);
    const char *name;
    json_t *value;
    json_object_foreach(report->host, name, value)
        mark_entries(value, fact_origin_named(report->host, name, origin));
    FOR_EACH(device, report->devices)
        facts_mark_origins(device->facts, origin);
    FOR_EACH(measurement, report->measurements)
        if (!measurement->origin && !member_known(measurement->params, "source"))
            measurement->origin = origin_to_json(origin);
    FOR_EACH(incident, report->incidents)
        if (!incident->origin)
            incident->origin = origin_to_json(origin);
}

/* Whether the stored origin adds nothing to the one that holds without it. */
static bool is_implied(const json_t *stored, Origin implied)
{
    Origin origin = origin_from_json(stored, implied);
    return origin.kind == implied.kind &&
           (origin.time == implied.time || text_equal(origin.time, implied.time));
}

static void prune(json_t **stored, Origin implied)
{
    if (is_implied(*stored, implied)) {
        json_decref(*stored);
        *stored = NULL;
    }
}

static void prune_facts(Facts *facts, Origin own)
{
    json_t *origins = json_object_get(facts, FACT_ORIGINS), *stored;
    const char *name;
    void *next;
    json_object_foreach_safe(origins, next, name, stored)
        if (is_implied(stored, own) || !member_known(facts, name))
            json_object_del(origins, name);
    if (json_object_size(origins) == 0)
        json_object_del(facts, FACT_ORIGINS);
}

static void prune_entries(json_t *list, Origin of_list, Origin own)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i), *stored = json_object_get(entry, "origin");
        if (stored && is_implied(stored, own) && is_implied(stored, of_list))
            json_object_del(entry, "origin");
    }
}

void report_prune_origins(Report *report)
{
    Origin own = report_origin(report);
    const char *name;
    json_t *value;
    json_object_foreach(report->host, name, value)
        prune_entries(value, fact_origin_named(report->host, name, own), own);
    prune_facts(report->host, own);
    FOR_EACH(device, report->devices)
        prune_facts(device->facts, own);
    FOR_EACH(measurement, report->measurements)
        prune(&measurement->origin, implied_origin(report, measurement));
    FOR_EACH(incident, report->incidents)
        prune(&incident->origin, own);
}
