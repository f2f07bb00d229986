#include "model/sections/standings.h"

#include "model/sections/tune.h"

#include <stdlib.h>

static Shape read_shape(const Facts *record)
{
    const char *outcome = member_text(record, "outcome");
    double seconds = member_number(record, "seconds");
    bool timed = text_equal(outcome, OUTCOME_TIMED) && seconds > 0;
    return (Shape){
        .record = record,
        .threads = member_int(record, "threads", 0),
        .outcome = outcome ? outcome : OUTCOME_NOT_RUN,
        .seconds = timed ? seconds : NAN,
        .output = timed ? member_int(record, "output", NO_OUTPUT) : NO_OUTPUT,
        .differs = timed && member_is_true(record, "varies"),
    };
}

static Entrant read_entrant(const Measurement *curve)
{
    Entrant entrant = {.curve = curve, .name = member_text(curve->params, "kernel")};
    const json_t *sizes = json_object_get(curve->details, "sizes");
    for (size_t i = 0; i < json_array_size(sizes) && i < TUNE_MAX_SIZES; i++)
        if (member_int(json_array_get(sizes, i), "threads", 0) > 0)
            LIST_ADD(entrant.shapes, read_shape(json_array_get(sizes, i)));
    return entrant;
}

/* Kernels that give the output count before sizes do. A power of two counts twice: code that
 * assumes one can give the same wrong output at 96, 192 and 384 threads. An output that no kernel
 * gives at two sizes comes last. */
static size_t support_for(const Standings *standings, int output)
{
    size_t kernels = 0, sizes = 0, powers_of_two = 0;
    FOR_EACH(entrant, standings->entrants) {
        size_t before = sizes;
        FOR_EACH(shape, entrant.shapes)
            if (shape.output == output && !shape.differs) {
                sizes++;
                powers_of_two += (shape.threads & (shape.threads - 1)) == 0;
            }
        kernels += sizes > before;
    }
    size_t any_number_of_sizes = 2 * TUNE_MAX_KERNELS * TUNE_MAX_SIZES;
    if (sizes == kernels)
        return kernels - 1;
    return kernels * any_number_of_sizes + sizes + powers_of_two;
}

static void elect_among(Standings *standings, const Entrant *entrant, bool must_write)
{
    size_t most = 0;
    for (size_t i = 0; i < entrant->shapes.count; i++) {
        const Shape *shape = &entrant->shapes.items[i];
        if (shape->output == NO_OUTPUT || shape->differs ||
            (must_write && !member_is_true(shape->record, "wrote")))
            continue;
        size_t support = support_for(standings, shape->output);
        if (!standings->example || support > most) {
            most = support;
            standings->example = shape;
            standings->example_kernel = entrant->name;
            standings->tied = false;
        } else if (support == most && shape->output != standings->example->output) {
            standings->tied = true;
        }
    }
}

static const Shape *faster(const Shape *leader, const Shape *shape)
{
    return !leader || shape->seconds < leader->seconds ? shape : leader;
}

static void rank(const Standings *standings, Entrant *entrant)
{
    for (size_t i = 0; i < entrant->shapes.count; i++) {
        Shape *shape = &entrant->shapes.items[i];
        if (known(shape->seconds))
            entrant->fastest = faster(entrant->fastest, shape);
        if (shape->output == NO_OUTPUT || !standings->example)
            continue;
        shape->differs |= standings->tied || shape->output != standings->example->output;
        if (!shape->differs)
            entrant->best = faster(entrant->best, shape);
    }
}

Standings standings_of(const Report *report, int device)
{
    Standings standings = {0};
    FOR_EACH(curve, report->measurements)
        if (measurement_is_of(curve, FIGURE_TUNE_CURVE, device) &&
            member_text(curve->params, "kernel") && member_known(curve->details, "sizes") &&
            standings.entrants.count < TUNE_MAX_KERNELS)
            LIST_ADD(standings.entrants, read_entrant(curve));
    for (int must_write = 1; must_write >= 0; must_write--)
        for (size_t i = 0; i < standings.entrants.count && !standings.example; i++)
            elect_among(&standings, &standings.entrants.items[i], must_write);
    for (size_t i = 0; i < standings.entrants.count; i++)
        rank(&standings, &standings.entrants.items[i]);
    return standings;
}

void standings_clear(Standings *standings)
{
    FOR_EACH(entrant, standings->entrants)
        free(entrant.shapes.items);
    free(standings->entrants.items);
}
