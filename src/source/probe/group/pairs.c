/* The peer probe: matrices of bandwidth and latency between all pairs. */
#include "source/probe/group/groups.h"
#include "source/probe/group/moves.h"

/* A pair below this share of its path's rate or of its like is measured again, alone. It is more
 * eager than any rule, so that no finding rests on a figure taken beside other traffic. */
#define PAIR_SECOND_LOOK 0.85

#include <stdlib.h>

#define SECOND_LOOK_LENGTH 2.0
#define LATENCY_LENGTH 0.3

typedef struct {
    FigureId id;
    const char *engine, *kind;
    bool both_ways, in_check;
} Variant;

/* A write by the copy engine is its copy, so it is not listed twice. */
static const Variant variants[] = {
    {FIGURE_PEER_READ, "kernel", MOVE_READ, false, true},
    {FIGURE_PEER_READ, "kernel", MOVE_READ, true, true},
    {FIGURE_PEER_READ, "copy", MOVE_PULL, false, false},
    {FIGURE_PEER_READ, "copy", MOVE_PULL, true, false},
    {FIGURE_PEER_WRITE, "kernel", MOVE_WRITE, false, false},
    {FIGURE_PEER_WRITE, "kernel", MOVE_WRITE, true, false},
    {FIGURE_PEER_COPY, "kernel", MOVE_COPY, false, false},
    {FIGURE_PEER_COPY, "kernel", MOVE_COPY, true, false},
    {FIGURE_PEER_COPY, "copy", MOVE_PUSH, false, true},
    {FIGURE_PEER_COPY, "copy", MOVE_PUSH, true, false},
    {FIGURE_PEER_COPY, "copy", MOVE_STAGE, false, true},
    {FIGURE_PEER_COPY, "copy", MOVE_STAGE, true, false},
    {FIGURE_PEER_LATENCY, NULL, MOVE_CHASE, false, true},
};

typedef struct {
    const Team *team;
    Measurement *matrices[COUNT_OF(variants)]; /* each made when it gets its first figure */
} Survey;

static bool is_staged(const Variant *variant)
{
    return text_equal(variant->kind, MOVE_STAGE);
}

static double *cell_of(const Measurement *matrix, const Member *row, const Member *column)
{
    return measurement_cell(matrix, (size_t)indices_find(&matrix->devices, row->index),
                            (size_t)indices_find(&matrix->devices, column->index));
}

static Measurement *add_matrix(const Team *team, FigureId id)
{
    Measurement *matrix = report_measure(team->session->report, id, NO_DEVICE, NAN);
    measurement_make_matrix(matrix, &team->devices);
    return matrix;
}

static Measurement *matrix_of(Survey *survey, size_t v)
{
    const Variant *variant = &variants[v];
    if (survey->matrices[v])
        return survey->matrices[v];
    Measurement *matrix = add_matrix(survey->team, variant->id);
    member_set_text(matrix->params, "engine", variant->engine);
    if (variant->engine)
        member_set_text(matrix->params, "direction", variant->both_ways ? "both-ways" : "one-way");
    member_set_text(matrix->params, "route", is_staged(variant) ? "staged" : "direct");
    return survey->matrices[v] = matrix;
}

static void record(Survey *survey, size_t v, const Pairing *pairing)
{
    double rate = pairing->outcome.rate;
    if (!known(rate) && !survey->matrices[v])
        return;
    Measurement *matrix = matrix_of(survey, v);
    *cell_of(matrix, pairing->actor, pairing->peer) = variants[v].engine ? rate : 1e-3 / rate;
    if (variants[v].both_ways)
        *cell_of(matrix, pairing->peer, pairing->actor) = rate;
    matrix->spread = fmax(matrix->spread, pairing->outcome.spread);
}

/* Measures the pairs at the same time, each from both of its sides. */
static void measure_round(Survey *survey, Pairings *round, bool staged, double length)
{
    const Team *team = survey->team;
    pairings_map(team, round, staged);
    for (size_t v = 0; v < COUNT_OF(variants); v++) {
        const Variant *variant = &variants[v];
        if (is_staged(variant) != staged || (!variant->in_check && team->effort != EFFORT_FULL))
            continue;
        for (int side = variant->both_ways; side < 2; side++) {
            pairings_run(team, round, variant->kind, variant->both_ways,
                         variant->engine ? length : LATENCY_LENGTH);
            for (size_t i = 0; i < round->count; i++) {
                Pairing *pairing = &round->items[i];
                record(survey, v, pairing);
                *pairing = (Pairing){.actor = pairing->peer, .peer = pairing->actor};
            }
        }
    }
}

static void measure_alone(Survey *survey, Pairing pair, bool staged, double length)
{
    measure_round(survey, &(Pairings){&pair, 1}, staged, length);
}

/* Pairs whose positions differ in the same bits have no GPU in common, so in this order they fill
 * the fewest rounds. */
static Pairings all_pairs(const Team *team)
{
    Pairings pairs = {0};
    size_t count = team->members.count;
    for (size_t bits = 1; bits < 2 * count; bits++)
        for (size_t a = 0; a < count; a++)
            if (a < (a ^ bits) && (a ^ bits) < count)
                LIST_ADD(pairs, (Pairing){.actor = team->members.items[a],
                                          .peer = team->members.items[a ^ bits]});
    return pairs;
}

static bool fits_round(const Team *team, const Pairings *round, const Pairing *pair)
{
    FOR_EACH(other, *round)
        if (team->effort == EFFORT_FULL || members_share_card(pair->actor, pair->peer) ||
            members_share_card(other.actor, other.peer) ||
            graph_pairs_share_link(team->graph, pair->actor->index, pair->peer->index,
                                   other.actor->index, other.peer->index))
            return false;
    return true;
}

static void measure_direct(Survey *survey, const Pairings *pairs)
{
    Pairings waiting = {0};
    FOR_EACH(pair, *pairs)
        if (members_have_access(pair.actor, pair.peer))
            LIST_ADD(waiting, pair);
    while (waiting.count > 0) {
        Pairings round = {0};
        size_t left = 0;
        FOR_EACH(pair, waiting) {
            if (fits_round(survey->team, &round, &pair))
                LIST_ADD(round, pair);
            else
                waiting.items[left++] = pair;
        }
        waiting.count = left;
        measure_round(survey, &round, false, 1);
        free(round.items);
    }
    free(waiting.items);
}

static Path path_of(const Team *team, const Pairing *pair)
{
    return graph_path(team->graph, pair->actor->index, pair->peer->index);
}

/* False for a figure that is not known. */
static bool falls_short(const Measurement *matrix, const Pairing *pair, double expected)
{
    return fmin(*cell_of(matrix, pair->actor, pair->peer),
                *cell_of(matrix, pair->peer, pair->actor)) < PAIR_SECOND_LOOK * expected;
}

static bool looks_slow(const Survey *survey, const Pairings *pairs, const Pairing *pair)
{
    Path path = path_of(survey->team, pair);
    for (size_t v = 0; v < COUNT_OF(variants); v++) {
        const Measurement *matrix = survey->matrices[v];
        if (!matrix || !variants[v].engine || is_staged(&variants[v]))
            continue;
        if (text_equal(variants[v].kind, MOVE_PUSH) && !path.assumed &&
            falls_short(matrix, pair, path.bandwidth))
            return true;
        FOR_EACH(other, *pairs) {
            Path like = path_of(survey->team, &other);
            if (like.class == path.class && like.nvlinks == path.nvlinks &&
                falls_short(matrix, pair, *cell_of(matrix, other.actor, other.peer)))
                return true;
        }
    }
    return false;
}

static void record_access(const Team *team, const Pairings *pairs)
{
    Measurement *access = add_matrix(team, FIGURE_PEER_ACCESS);
    FOR_EACH(pair, *pairs)
        *cell_of(access, pair.actor, pair.peer) = *cell_of(access, pair.peer, pair.actor) =
            members_have_access(pair.actor, pair.peer);
}

static void note_second_look(const Survey *survey, const Pairing *pair)
{
    for (size_t v = 0; v < COUNT_OF(variants); v++)
        if (survey->matrices[v] && !is_staged(&variants[v]))
            member_append(survey->matrices[v]->details, "confirmed_alone",
                          json_pack("[ii]", pair->actor->index, pair->peer->index));
}

static void conduct_peer(Session *session, Effort effort)
{
    AUTO_TEAM Team team = team_gather(session, effort, GROUP_PEER, true);
    if (team.members.count == 0)
        return;
    Survey survey = {.team = &team};
    Pairings pairs = all_pairs(&team);
    record_access(&team, &pairs);
    measure_direct(&survey, &pairs);
    FOR_EACH(pair, pairs) {
        bool slow =
            !members_share_card(pair.actor, pair.peer) && looks_slow(&survey, &pairs, &pair);
        if (slow) {
            measure_alone(&survey, pair, false, SECOND_LOOK_LENGTH);
            note_second_look(&survey, &pair);
        }
        /* Staged pairs all use the host's memory, so they take turns. */
        if (slow || effort == EFFORT_FULL || !members_have_access(pair.actor, pair.peer))
            measure_alone(&survey, pair, true, 1);
    }
    free(pairs.items);
}

const GroupProbe peer_probe = {GROUP_PEER, "Bandwidth and latency between all pairs of GPUs",
                               conduct_peer};
