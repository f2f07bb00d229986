#include "source/program/history.h"

#define FIRST_BUCKET_SECONDS 0.1

static void halve(History *history)
{
    for (size_t i = 1; i < HISTORY_BUCKETS; i++) {
        HistoryBucket *into = &history->buckets[i / 2], moved = history->buckets[i];
        history->buckets[i] = (HistoryBucket){0};
        into->readings += moved.readings;
        into->summed_times += moved.summed_times;
        for (size_t channel = 0; channel < HISTORY_CHANNELS; channel++) {
            into->sums[channel] += moved.sums[channel];
            into->counts[channel] += moved.counts[channel];
        }
    }
    history->doublings++;
}

void history_add(History *history, double time, const double *values, size_t count)
{
    while (time / ldexp(FIRST_BUCKET_SECONDS, history->doublings) >= HISTORY_BUCKETS)
        halve(history);
    HistoryBucket *bucket =
        &history->buckets[(size_t)(time / ldexp(FIRST_BUCKET_SECONDS, history->doublings))];
    bucket->readings++;
    bucket->summed_times += time;
    for (size_t channel = 0; channel < count; channel++)
        if (known(values[channel])) {
            bucket->sums[channel] += values[channel];
            bucket->counts[channel]++;
        }
}

static double time_of(const HistoryBucket *bucket)
{
    return bucket->summed_times / bucket->readings;
}

static bool counts(const HistoryBucket *bucket, size_t channel, TimeSpan span)
{
    return bucket->counts[channel] > 0 && time_of(bucket) >= span.from &&
           time_of(bucket) <= span.to;
}

double history_count(const History *history, size_t channel, TimeSpan span)
{
    double count = 0;
    for (const HistoryBucket *each = history->buckets; each < history->buckets + HISTORY_BUCKETS;
         each++)
        if (counts(each, channel, span))
            count += each->counts[channel];
    return count;
}

double history_mean(const History *history, size_t channel, TimeSpan span)
{
    double sum = 0, count = history_count(history, channel, span);
    for (const HistoryBucket *each = history->buckets; each < history->buckets + HISTORY_BUCKETS;
         each++)
        if (counts(each, channel, span))
            sum += each->sums[channel];
    return count > 0 ? sum / count : NAN;
}

static double extreme(const History *history, size_t channel, TimeSpan span,
                      double (*pick)(double, double))
{
    double found = NAN;
    for (const HistoryBucket *each = history->buckets; each < history->buckets + HISTORY_BUCKETS;
         each++)
        if (counts(each, channel, span))
            found = pick(found, each->sums[channel] / each->counts[channel]);
    return found;
}

double history_least(const History *history, size_t channel, TimeSpan span)
{
    return extreme(history, channel, span, fmin);
}

double history_greatest(const History *history, size_t channel, TimeSpan span)
{
    return extreme(history, channel, span, fmax);
}

TimeSpan history_active(const History *history, size_t channel)
{
    TimeSpan active = {NAN, NAN};
    for (const HistoryBucket *each = history->buckets; each < history->buckets + HISTORY_BUCKETS;
         each++)
        if (each->sums[channel] > 0)
            active = (TimeSpan){fmin(active.from, time_of(each)), time_of(each)};
    return known(active.from) ? active : (TimeSpan){0, 0};
}

void history_draw(const History *history, size_t channel, Measurement *curve)
{
    for (const HistoryBucket *each = history->buckets; each < history->buckets + HISTORY_BUCKETS;
         each++)
        if (each->counts[channel] > 0)
            measurement_add_point(curve, round(time_of(each) * 100) / 100,
                                  round(each->sums[channel] / each->counts[channel]));
}
