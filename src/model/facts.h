/* Named values about a host, a device or anything else, held as a JSON object.
 *
 * A fact is known, or absent; the "unknown" member holds the reason for an absent one. Getters
 * accept NULL and a value of the wrong type, since a report may come from anywhere. */
#pragma once

#include "base/numbers.h"
#include "base/text.h"
#include "model/fact_names.h"

#include <jansson.h>

typedef json_t Facts;

bool fact_known(const Facts *facts, const char *name);
/* NAN if unknown. */
double fact_number(const Facts *facts, const char *name);
/* One member of a list of numbers; NAN if unknown. */
double fact_number_at(const Facts *facts, const char *name, size_t position);
/* `fallback` if unknown, fractional or out of int's range. */
int fact_int(const Facts *facts, const char *name, int fallback);
/* NULL if unknown. */
const char *fact_text(const Facts *facts, const char *name);
/* An unknown flag is neither true nor false. */
bool fact_is_true(const Facts *facts, const char *name);
bool fact_is_false(const Facts *facts, const char *name);
/* Whether the fact is a list that holds this string. */
bool fact_lists(const Facts *facts, const char *name, const char *item);
/* Why the fact is unknown, or NULL if no reason was recorded. */
const char *fact_reason(const Facts *facts, const char *name);

/* A value that is not finite, or NULL, leaves the fact as it was. Text is made printable. */
void fact_set_number(Facts *facts, const char *name, double value);
void fact_set_text(Facts *facts, const char *name, const char *value);
void fact_set_flag(Facts *facts, const char *name, bool value);
/* Takes over `value`. */
void fact_set(Facts *facts, const char *name, json_t *value);
/* Takes over `item` and adds it to a list; with NULL, makes the list known and leaves it as is. */
void fact_append(Facts *facts, const char *name, json_t *item);
/* Does nothing to a fact that is known. */
void fact_set_unknown(Facts *facts, const char *name, const char *reason);
/* Copies every fact of `newer` over `facts`. */
void facts_merge(Facts *facts, const Facts *newer);

/* JSON values that are always valid: printable text, and null for NULL or a number not known. */
json_t *value_of_text(const char *text);
json_t *value_of_number(double number);
/* NAN unless `value` is a number. */
double value_to_number(const json_t *value);
