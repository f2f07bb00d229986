#include "source/timeline/place_votes.h"

#include <stdlib.h>

#define MOST_PLACES 256
#define MOST_LISTED 4

typedef struct {
    const Frame *place;
    double weight;
} PlaceVote;

void place_votes_add(Map *votes, const Frame *place, double weight)
{
    if (!place || !(weight > 0) ||
        (map_count(votes) == MOST_PLACES && !map_find(votes, place, sizeof *place)))
        return;
    PlaceVote *vote = map_at(votes, place, sizeof *place, sizeof *vote);
    *vote = (PlaceVote){place, vote->weight + weight};
}

static double weight_of(const void *vote)
{
    return ((const PlaceVote *)vote)->weight;
}

CodePlaces place_votes_top(const Map *votes, SourceLines *lines)
{
    double all = 0;
    FOR_EACH_IN_MAP(PlaceVote, vote, *votes)
        all += vote->weight;
    CodePlaces places = {0};
    MapValues heaviest = map_greatest(votes, weight_of, MOST_LISTED);
    FOR_EACH(vote, heaviest)
        LIST_ADD(places,
                 source_lines_place(lines, ((PlaceVote *)vote)->place, weight_of(vote) / all));
    free(heaviest.items);
    return places;
}
