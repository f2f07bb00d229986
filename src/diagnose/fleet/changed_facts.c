/* The settings and versions that differ from the baseline's. */
#include "diagnose/fleet/baseline.h"
#include "diagnose/fleet/change.h"

#include <stdlib.h>

static char *show_value(const json_t *value, const char *unit)
{
    if (json_is_boolean(value))
        return text_copy(json_is_true(value) ? "on" : "off");
    if (json_is_number(value))
        return text_format("%.6g%s", json_number_value(value), unit);
    return text_copy(json_is_string(value) ? json_string_value(value) : "unset");
}

/* NULL if the two are the same. */
static char *describe_difference(const char *title, const json_t *before, const json_t *after,
                                 const char *unit)
{
    AUTO_FREE char *from = show_value(before, ""), *plain = show_value(after, "");
    AUTO_FREE char *to = show_value(after, unit);
    return text_equal(from, plain) ? NULL : text_format("%s from %s to %s", title, from, to);
}

/* A fact that only one side knows has not changed. */
static char *watched_difference(const WatchedFact *fact, const Facts *before, const Facts *after)
{
    if (!fact_known(before, fact->id) || !fact_known(after, fact->id))
        return NULL;
    return describe_difference(fact->title, fact_get(before, fact->id), fact_get(after, fact->id),
                               fact->unit);
}

static void list_variables(BaselineChange *change, const json_t *before, const json_t *after)
{
    if (!json_is_object(before) || !json_is_object(after))
        return;
    json_auto_t *both = json_copy((json_t *)before);
    json_object_update(both, (json_t *)after);
    const char *name;
    json_t *value;
    json_object_foreach(both, name, value) {
        char *clause = describe_difference(name, json_object_get(before, name),
                                           json_object_get(after, name), "");
        if (clause)
            LIST_ADD(change->changed_facts, clause);
    }
}

typedef struct {
    char *clause;
    Indices devices;
} SharedClause;

typedef LIST(SharedClause) SharedClauses;

/* Takes over `clause`, which may be NULL. */
static void share(SharedClauses *clauses, char *clause, int device)
{
    if (!clause)
        return;
    size_t i = 0;
    while (i < clauses->count && !text_equal(clauses->items[i].clause, clause))
        i++;
    if (i == clauses->count)
        LIST_ADD(*clauses, (SharedClause){.clause = clause});
    else
        free(clause);
    indices_add_once(&clauses->items[i].devices, device);
}

static void list_gpu_facts(BaselineChange *change)
{
    SharedClauses clauses = {0};
    const BaselineGpu *gpus = change->after->gpus.items;
    for (size_t i = 0; i < change->after->gpus.count; i++) {
        const BaselineGpu *gpu = &gpus[i], *past = counterpart_of(change, gpu);
        if (!past)
            continue;
        int device = gpu->index;
        bool same_card = past->index_now == device;
        if (!same_card && past->replaced)
            share(&clauses, text_copy("a new card"), device);
        if (!same_card && !same_model(gpu, past))
            continue;
        for (const WatchedFact *fact = watched_gpu_facts; fact->id; fact++)
            share(&clauses, watched_difference(fact, past->facts, gpu->facts), device);
    }
    FOR_EACH(shared, clauses) {
        AUTO_FREE char *devices = indices_describe(&shared.devices);
        LIST_ADD(change->changed_facts, text_format("%s (%s)", shared.clause, devices));
        free(shared.clause);
        indices_clear(&shared.devices);
    }
    free(clauses.items);
}

void list_changed_facts(BaselineChange *change)
{
    const Facts *before = change->before->host, *after = change->after->host;
    list_gpu_facts(change);
    for (const WatchedFact *fact = watched_host_facts; fact->id; fact++) {
        char *clause = watched_difference(fact, before, after);
        if (clause)
            LIST_ADD(change->changed_facts, clause);
    }
    list_variables(change, fact_get(before, HOST_ENVIRONMENT), fact_get(after, HOST_ENVIRONMENT));
}
