#include "source/tracefile/event.h"

#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Late in this century, and small enough for two times to be added. */
#define MOST_MICROSECONDS INT64_C(4000000000000000)

_Static_assert(EVENT_KEY_COUNT <= 64, "each key has a bit in `present`");

/* Written out, so that the compiler knows each length and compares whole words. */
EventKey event_key(const char *name, size_t length, bool in_arguments)
{
#define MATCH_KEY(id, text, is_argument) \
    if (length == sizeof(text) - 1 && in_arguments == (is_argument) && \
        memcmp(name, text, sizeof(text) - 1) == 0) \
        return id;
#define EVENT_KEY(id, text) MATCH_KEY(id, text, false)
#define ARGUMENT_KEY(id, text) MATCH_KEY(id, text, true)
#include "source/tracefile/keys.def"
    return EVENT_KEY_COUNT;
}

void event_append(ParsedEvent *event, EventKey key, const char *text, size_t length)
{
    size_t used = event_has(event, key) ? event->lengths[key] : 0;
    if (length > EVENT_VALUE_BYTES - used)
        length = EVENT_VALUE_BYTES - used;
    memcpy(event->values[key] + used, text, length);
    event->lengths[key] = used + length;
    event->values[key][used + length] = '\0';
    event->present |= UINT64_C(1) << key;
}

bool event_flag(const ParsedEvent *event, EventKey key)
{
    return text_equal(event_text(event, key), "true");
}

int64_t event_integer(const ParsedEvent *event, EventKey key, int64_t lowest, int64_t highest,
                      int64_t fallback)
{
    const char *text = event_text(event, key);
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    return end > text && !*end && !errno && value >= lowest && value <= highest ? value : fallback;
}

uint64_t event_count(const ParsedEvent *event, EventKey key)
{
    const char *text = event_text(event, key);
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    return *text != '-' && !*end && !errno ? value : 0;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

bool event_nanoseconds(const ParsedEvent *event, EventKey key, int64_t *nanoseconds)
{
    const char *text = event_text(event, key), *at = text + (*text == '-');
    if (!is_digit(*at))
        return false;
    int64_t whole = 0, fraction = 0;
    while (is_digit(*at) && whole < MOST_MICROSECONDS)
        whole = whole * 10 + (*at++ - '0');
    at += *at == '.';
    for (int place = 100; place > 0 && is_digit(*at); place /= 10)
        fraction += (int64_t)place * (*at++ - '0');
    fraction += *at >= '5' && *at <= '9';
    while (is_digit(*at))
        at++;
    if (!*at && whole < MOST_MICROSECONDS) {
        *nanoseconds = (*text == '-' ? -1 : 1) * (whole * 1000 + fraction);
        return true;
    }
    double microseconds;
    if (!text_to_number(text, -(double)MOST_MICROSECONDS, MOST_MICROSECONDS, &microseconds))
        return false;
    *nanoseconds = llround(microseconds * 1000);
    return true;
}

bool event_span(const ParsedEvent *event, int64_t *start, int64_t *end)
{
    int64_t duration;
    if (!event_nanoseconds(event, KEY_START, start) ||
        !event_nanoseconds(event, KEY_DURATION, &duration) || *start < 0 || duration < 0)
        return false;
    *end = *start + duration;
    return *end <= MOST_MICROSECONDS * 1000;
}
