/* One event of the Trace Event format, as the texts of the members that gpuwhy uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
#define EVENT_KEY(id, name) id,
#define ARGUMENT_KEY EVENT_KEY
#include "source/tracefile/keys.def"
#undef EVENT_KEY
#undef ARGUMENT_KEY
    EVENT_KEY_COUNT
} EventKey;

/* Longer values are cut. */
#define EVENT_VALUE_BYTES 8192

/* A list is flattened: a comma follows each item, and a semicolon each list within it. */
typedef struct {
    uint64_t present;
    size_t lengths[EVENT_KEY_COUNT];
    char values[EVENT_KEY_COUNT][EVENT_VALUE_BYTES + 1];
} ParsedEvent;

/* EVENT_KEY_COUNT for a member that is not used. */
EventKey event_key(const char *name, size_t length, bool in_arguments);
void event_append(ParsedEvent *event, EventKey key, const char *text, size_t length);

static inline bool event_has(const ParsedEvent *event, EventKey key)
{
    return event->present >> key & 1;
}

/* Empty if it is missing. */
static inline const char *event_text(const ParsedEvent *event, EventKey key)
{
    return event_has(event, key) ? event->values[key] : "";
}

bool event_flag(const ParsedEvent *event, EventKey key);
/* `fallback` unless it is a whole number within the range. */
int64_t event_integer(const ParsedEvent *event, EventKey key, int64_t lowest, int64_t highest,
                      int64_t fallback);
/* 0 if it is missing. */
uint64_t event_count(const ParsedEvent *event, EventKey key);
/* Microseconds as exact nanoseconds, which a double could not hold. */
bool event_nanoseconds(const ParsedEvent *event, EventKey key, int64_t *nanoseconds);
/* False unless it has a start and a duration, and neither is negative. */
bool event_span(const ParsedEvent *event, int64_t *start, int64_t *end);
