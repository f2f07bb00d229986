#include "source/stacks/spans.h"

#include "source/stacks/clock.h"

#include <sys/param.h>

#define LONG_SLEEP (50 * MILLISECOND)
#define LONGEST_MERGED (100 * MILLISECOND)
#define LONGEST_REST (90 * MILLISECOND)
/* A sleeper is left alone for this part of the time that it has slept. */
#define REST_DIVISOR 16
/* A sampler that is later than this was held up, and knows nothing of the time between. */
#define TOLERATED_DELAY (5 * MILLISECOND)

static void hand_over(Spans *spans, Timeline *timeline, int64_t end)
{
    spans->held.end = spans->ended = end;
    if (spans->held.stack)
        timeline_add(timeline, &(TimelineEvent){.kind = TIMELINE_SAMPLE, .sample = spans->held});
    spans->held.stack = NULL;
}

void spans_add(Spans *spans, Timeline *timeline, StackSample seen, int64_t interval, bool just_woke)
{
    const StackSample *held = &spans->held;
    int64_t gap = seen.at - spans->last_seen;
    bool on_time = spans->wait && gap <= 2 * (spans->wait + TOLERATED_DELAY);
    bool sleeps_on = on_time && seen.state == THREAD_SLEEPING && held->state == THREAD_SLEEPING &&
                     seen.stack == held->stack && !seen.collecting;
    if (!sleeps_on)
        spans->asleep_since = seen.at;
    int64_t slept = seen.at - spans->asleep_since, wait = interval;
    if (slept > LONG_SLEEP)
        wait = MAX(interval, MIN(slept / REST_DIVISOR, LONGEST_REST));

    if (slept <= LONG_SLEEP || seen.at + wait - held->start > LONGEST_MERGED) {
        int64_t before = on_time && !just_woke ? gap / 2 : MIN(gap, interval) / 2;
        seen.start = MAX(seen.at - before, spans->ended);
        hand_over(spans, timeline,
                  on_time ? seen.start : MIN(spans->last_seen + spans->wait / 2, seen.start));
        spans->held = seen;
    }
    spans->last_seen = seen.at;
    spans->wait = wait;
}

void spans_flush(Spans *spans, Timeline *timeline, int64_t latest)
{
    int64_t end = MIN(spans->last_seen + spans->wait / 2, latest);
    hand_over(spans, timeline, MAX(end, spans->last_seen + 1));
    spans->ended = MAX(spans->ended, latest);
    spans->wait = 0;
}

bool spans_resting(const Spans *spans, int64_t now, int64_t interval)
{
    return spans->last_seen - spans->asleep_since > LONG_SLEEP &&
           now + interval < spans->last_seen + spans->wait;
}
