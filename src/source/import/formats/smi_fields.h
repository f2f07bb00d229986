/* The values that nvidia-smi prints in several layouts, and the facts that they become. */
#pragma once

#include "model/facts.h"

typedef enum {
    VALUE_TEXT,
    VALUE_NUMBER,
    VALUE_FLAG,
    VALUE_CHOICE, /* a word from smi_values.c's list, as the fact spells it */
    VALUE_PSTATE,
    VALUE_REASON, /* a throttle reason: "Active", or the time for which it was */
    VALUE_REASON_MASK,
    VALUE_REQUESTED_POWER, /* also the limit in force, unless that is printed too */
    VALUE_INDEX,
    VALUE_NAME,
    VALUE_UUID,
    VALUE_BUS_ID,
    VALUE_PCI_ID,
    VALUE_CAPABILITY,
    VALUE_VERSION, /* a fact of the host */
} ValueKind;

typedef struct {
    const char *column;  /* of --query-gpu, or NULL */
    const char *section; /* of -q; NULL where the key alone is distinct */
    const char *key;     /* of -q, or NULL */
    ValueKind kind;
    FactId fact;
    const char *unit;
    double highest;     /* that can be real; it tells whether a number may have lost a digit */
    const char *reason; /* of VALUE_REASON: a THROTTLE_* */
} SmiField;

/* NULL if there is none. `section` may be NULL. */
const SmiField *smi_field_in_column(const char *column);
const SmiField *smi_field_with_key(const char *section, const char *key);
bool smi_is_section(const char *title);
/* Whether the text is what a cut leaves of a key or a section's title. */
bool smi_begins_key(const char *text);
