/* What is known about a device or a host: a JSON object with the members of catalog/facts.def.
 * A fact is known, or absent with a reason. Each function acts as its namesake in members.h. */
#pragma once

#include "model/catalog.h"
#include "model/fact_values.h"
#include "model/members.h"

typedef json_t Facts;

/* Two members are no facts, but hold something about each: {fact: reason} and {fact: origin}. */
#define FACT_REASONS "unknown"
#define FACT_ORIGINS "origins"
bool member_is_fact(const char *name);

json_t *fact_get(const Facts *facts, FactId fact);
bool fact_known(const Facts *facts, FactId fact);
double fact_number(const Facts *facts, FactId fact);
int fact_int(const Facts *facts, FactId fact, int fallback);
const char *fact_text(const Facts *facts, FactId fact);
bool fact_is_true(const Facts *facts, FactId fact);
bool fact_is_false(const Facts *facts, FactId fact);
/* Why the fact is unknown, or NULL if no reason was recorded. */
const char *fact_reason(const Facts *facts, FactId fact);

/* Setting or removing a fact drops its origin. */
void fact_set(Facts *facts, FactId fact, json_t *value);
/* For a fact from a saved report, which may have no row. */
void fact_set_named(Facts *facts, const char *name, json_t *value);
void fact_set_number(Facts *facts, FactId fact, double value);
void fact_set_text(Facts *facts, FactId fact, const char *value);
void fact_set_flag(Facts *facts, FactId fact, bool value);
void fact_append(Facts *facts, FactId fact, json_t *item);
/* Does nothing to a fact that is known. */
void fact_set_unknown(Facts *facts, FactId fact, const char *reason);
void fact_remove(Facts *facts, FactId fact);
/* Copies every fact of `newer` over `facts`, with its origin. */
void facts_merge(Facts *facts, const Facts *newer);
