/* The members of a JSON object. Getters accept NULL and a value of the wrong type, since a report
 * may come from anywhere. */
#pragma once

#include "base/numbers.h"
#include "base/text.h"

#include <jansson.h>

bool member_known(const json_t *object, const char *name);
/* NAN if unknown. */
double member_number(const json_t *object, const char *name);
/* One item of a list of numbers; NAN if unknown. */
double member_number_at(const json_t *object, const char *name, size_t position);
/* `fallback` if unknown, fractional or out of int's range. */
int member_int(const json_t *object, const char *name, int fallback);
/* NULL if unknown. */
const char *member_text(const json_t *object, const char *name);
/* An unknown flag is neither true nor false. */
bool member_is_true(const json_t *object, const char *name);
bool member_is_false(const json_t *object, const char *name);
/* Whether the member is a list that holds this string. */
bool member_lists(const json_t *object, const char *name, const char *item);

/* A value that is not finite, or NULL, leaves the member as it was. Text is made printable. */
void member_set_number(json_t *object, const char *name, double value);
void member_set_text(json_t *object, const char *name, const char *value);
void member_set_flag(json_t *object, const char *name, bool value);
/* Takes over `value`. */
void member_set(json_t *object, const char *name, json_t *value);
/* Takes over `item` and adds it to a list; with NULL, makes the list known and leaves it as is. */
void member_append(json_t *object, const char *name, json_t *item);
/* The member, created as an empty object if it is no object. */
json_t *member_object(json_t *object, const char *name);

/* JSON values that are always valid: printable text, and null for NULL or a number not known. */
json_t *value_of_text(const char *text);
json_t *value_of_number(double number);
/* NAN unless `value` is a number. */
double value_to_number(const json_t *value);
/* `fallback` unless `value` is a whole number in int's range. */
int value_to_int(const json_t *value, int fallback);
