#include "model/catalog.h"

#include "base/text.h"

const Cause cause_catalog[CAUSE_COUNT] = {
#define CAUSE_ROW(id, ...) [id] = {__VA_ARGS__},
#include "model/catalog/causes.def"
};

const Fact fact_catalog[FACT_COUNT] = {
#define FACT_ROW(id, ...) [id] = {__VA_ARGS__},
#include "model/catalog/facts.def"
};

const Figure figure_catalog[FIGURE_COUNT] = {
#define FIGURE_ROW(row, id, label, unit, ...) [row] = {id, label, unit, .better = __VA_ARGS__},
#include "model/catalog/figures.def"
};

const Probe probe_catalog[PROBE_COUNT] = {
#define PROBE_ROW(id, name, ...) [id] = {#name, __VA_ARGS__},
#include "model/catalog/probes.def"
#undef PROBE_ROW
};

const char *const family_names[FAMILY_COUNT] = {
    [FAMILY_SYMPTOM] = "symptom", [FAMILY_CARD] = "card",   [FAMILY_HOST] = "host",
    [FAMILY_LINK] = "link",       [FAMILY_FLEET] = "fleet", [FAMILY_PROGRAM] = "program",
};

CauseId cause_named(const char *id)
{
    FOR_EACH_CAUSE(cause)
        if (text_equal(cause_catalog[cause].id, id))
            return cause;
    return CAUSE_NONE;
}

FactId fact_named(const char *name)
{
    FOR_EACH_FACT(fact)
        if (text_equal(fact_catalog[fact].name, name))
            return fact;
    return FACT_NONE;
}

ProbeId probe_named(const char *name)
{
    FOR_EACH_PROBE(probe)
        if (text_equal(probe_catalog[probe].name, name))
            return probe;
    return PROBE_NONE;
}

FigureId figure_named(const char *id, const char *unit)
{
    FOR_EACH_FIGURE(figure)
        if (text_equal(figure_catalog[figure].id, id) &&
            text_equal(figure_catalog[figure].unit, unit))
            return figure;
    return FIGURE_NONE;
}

bool cause_explains(CauseId cause, CauseId symptom)
{
    FOR_EACH_EXPLANATION(listed, symptom)
        if (listed == cause || cause_explains(cause, listed))
            return true;
    return false;
}

bool causes_contain(const Causes *causes, CauseId cause)
{
    FOR_EACH(listed, *causes)
        if (listed == cause)
            return true;
    return false;
}

void causes_add_once(Causes *causes, CauseId cause)
{
    if (!causes_contain(causes, cause))
        LIST_ADD(*causes, cause);
}

char *causes_join(const Causes *causes, const char *separator)
{
    AUTO_STRINGS Strings ids = {0};
    FOR_EACH(cause, *causes)
        strings_add(&ids, cause_catalog[cause].id);
    return strings_join(&ids, separator);
}
