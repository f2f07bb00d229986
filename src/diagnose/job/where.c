/* The lines of a finding. */
#include "diagnose/job/job.h"

#define MOST_LINES 3
#define LEAST_LINE_SHARE 0.05

void where_add(Finding *finding, CodePlace place, double weight)
{
    if (!place.file || !(weight > 0))
        return;
    for (size_t i = 0; i < finding->where.count; i++) {
        CodePlace *known_place = &finding->where.items[i];
        if (known_place->line == place.line && text_equal(known_place->file, place.file) &&
            (place.line > 0 || text_equal(known_place->function, place.function))) {
            known_place->share += weight;
            return;
        }
    }
    place.share = weight;
    /* A damaged report may list any number. */
    if (finding->where.count < 256)
        LIST_ADD(finding->where, place);
}

void where_add_all(Finding *finding, CodePlaces places, double weight)
{
    FOR_EACH(place, places)
        where_add(finding, place, weight * place.share);
}

void where_settle(Finding *finding)
{
    CodePlace *places = finding->where.items;
    double all = 0;
    FOR_EACH(place, finding->where)
        all += place.share;
    size_t kept = 0;
    for (; kept < MOST_LINES && kept < finding->where.count; kept++) {
        size_t largest = kept;
        for (size_t i = kept; i < finding->where.count; i++)
            largest = places[i].share > places[largest].share ? i : largest;
        CodePlace place = places[largest];
        place.share /= all;
        if (kept > 0 && place.share < LEAST_LINE_SHARE)
            break;
        places[largest] = places[kept];
        places[kept] = place;
    }
    finding->where.count = kept;
}
