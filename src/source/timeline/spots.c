#include "source/timeline/spots.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SPOTS 4096
#define WAITING_CALLS \
    ".item(|.cpu(|.tolist(|synchronize(|block_until_ready(|barrier(|allreduce(|.wait("

typedef struct {
    Frame place;
    char activity[15];
    bool brief;
} SpotKey;

bool doing_compiles(Doing doing)
{
    return text_equal(doing.activity, ACTIVITY_COMPILING) ||
           text_equal(doing.activity, ACTIVITY_IMPORTING);
}

Doing sample_doing(Map *activities, const StackSample *sample)
{
    Doing doing = activity_of_stack(activities, sample->stack);
    /* Compilers and imports make garbage of their own. */
    if (sample->collecting && !doing_compiles(doing)) {
        doing.activity = ACTIVITY_COLLECTING;
        doing.by_context = false;
    }
    return doing;
}

Spot *spots_at(Map *spots, Doing doing, bool brief)
{
    SpotKey key = {.place = doing.place ? *doing.place : (Frame){0}, .brief = brief};
    strncpy(key.activity, doing.activity, sizeof key.activity - 1);
    Spot *spot = map_find(spots, &key, sizeof key);
    if (spot)
        return spot;
    if (doing.place && map_count(spots) >= MOST_SPOTS)
        return spots_at(spots, (Doing){.activity = doing.activity}, brief);
    spot = map_at(spots, &key, sizeof key, sizeof *spot);
    *spot = (Spot){.doing = doing, .brief = brief};
    return spot;
}

void spot_add(Spot *spot, const Spot *more)
{
    spot->seconds += more->seconds;
    spot->copy_seconds += more->copy_seconds;
    spot->spells += more->spells;
    spot->in_slow_steps += more->in_slow_steps;
    spot->running += more->running;
    spot->sleeping += more->sleeping;
    spot->on_disk += more->on_disk;
    spot->fetched += more->fetched;
    spot->sent += more->sent;
}

static double length_of(const void *spot)
{
    return ((const Spot *)spot)->seconds + ((const Spot *)spot)->copy_seconds;
}

const Spot *spots_longest(const Map *spots)
{
    const Spot *longest = NULL;
    FOR_EACH_IN_MAP(Spot, spot, *spots)
        if (!longest || length_of(spot) > length_of(longest))
            longest = spot;
    return longest;
}

static void list_spot(HostSpots *list, const Spot *spot, double brief_scale, SourceLines *lines)
{
    double all = length_of(spot), scale = spot->brief ? brief_scale : 1;
    if (!(all > 0))
        return;
    HostSpot listed = {.place = source_lines_place(lines, spot->doing.place, NAN),
                       .activity = spot->doing.activity,
                       .callee = spot->doing.callee ? spot->doing.callee->function : NULL,
                       .brief = spot->brief,
                       .seconds = spot->seconds * scale,
                       .copy_seconds = spot->copy_seconds * scale,
                       .spells = spot->spells,
                       .in_slow_steps = spot->in_slow_steps / all,
                       .running = spot->running / all,
                       .sleeping = spot->sleeping / all,
                       .on_disk = spot->on_disk / all,
                       .fetched = spot->fetched / all,
                       .sent = spot->sent / all};
    if (text_equal(listed.activity, ACTIVITY_OTHER) && !listed.brief)
        listed.activity = activity_of_line(listed.place.source) ?: listed.activity;
    /* Functions that are written in C leave no frame, so the line's text counts too. A thread that
     * is still within the layers of `model(x).item()` has not come to the wait, though. In the
     * backward pass a thread waits for another, which waits for the GPU. */
    bool unnamed = text_equal(listed.activity, ACTIVITY_OTHER);
    listed.backward =
        (unnamed || text_equal(listed.activity, ACTIVITY_MODEL)) &&
        (text_equal(listed.callee, "backward") || text_contains(listed.place.source, "backward("));
    listed.waits = listed.backward ||
                   text_has_pattern(listed.activity, ACTIVITY_WAITING "|" ACTIVITY_COLLECTIVE) ||
                   (unnamed && text_has_pattern(listed.place.source, WAITING_CALLS));
    LIST_ADD(*list, listed);
}

HostSpots spots_list(const Map *spots, size_t most, double brief_scale, SourceLines *lines)
{
    HostSpots list = {0};
    MapValues longest = map_greatest(spots, length_of, most);
    AUTO_MAP Map rest = {0};
    FOR_EACH_IN_MAP(Spot, spot, *spots) {
        bool listed = false;
        FOR_EACH(each, longest)
            listed |= each == spot;
        if (!listed)
            spot_add(spots_at(&rest, (Doing){.activity = spot->doing.activity}, spot->brief), spot);
    }
    FOR_EACH(spot, longest)
        list_spot(&list, spot, brief_scale, lines);
    FOR_EACH_IN_MAP(Spot, spot, rest)
        list_spot(&list, spot, brief_scale, lines);
    free(longest.items);
    return list;
}
