/* The peer probe: matrices of bandwidth and latency between all pairs. */
#include "source/probe/group/moves.h"

#include <stdlib.h>

/* A pair below this share of its path's rate or of its like is measured again, alone. It is more
 * eager than any rule, so that no finding rests on a figure taken beside other traffic. */
#define PAIR_SECOND_LOOK 0.85
#define SECOND_LOOK_LENGTH 2.0
#define LATENCY_LENGTH 0.3

typedef struct {
    FigureId id;
    bool both_ways, in_check;
    const char *engine, *kind;
} PeerVariant;

/* A write by the copy engine is its copy, so it is not listed twice. */
static const PeerVariant variants[] = {
    {FIGURE_PEER_READ, false, true, "kernel", MOVE_READ},
    {FIGURE_PEER_READ, true, true, "kernel", MOVE_READ},
    {FIGURE_PEER_READ, false, false, "copy", MOVE_PULL},
    {FIGURE_PEER_READ, true, false, "copy", MOVE_PULL},
    {FIGURE_PEER_WRITE, false, false, "kernel", MOVE_WRITE},
    {FIGURE_PEER_WRITE, true, false, "kernel", MOVE_WRITE},
    {FIGURE_PEER_COPY, false, false, "kernel", MOVE_COPY},
    {FIGURE_PEER_COPY, true, false, "kernel", MOVE_COPY},
    {FIGURE_PEER_COPY, false, true, "copy", MOVE_PUSH},
    {FIGURE_PEER_COPY, true, false, "copy", MOVE_PUSH},
    {FIGURE_PEER_COPY, false, true, "copy", MOVE_STAGE},
    {FIGURE_PEER_COPY, true, false, "copy", MOVE_STAGE},
    {FIGURE_PEER_LATENCY, false, true, NULL, MOVE_CHASE},
};

typedef struct {
    const GpuGroup *group;
    Measurement *matrices[COUNT_OF(variants)]; /* each made when it gets its first figure */
} PairMatrices;

static bool is_staged(const PeerVariant *variant)
{
    return text_equal(variant->kind, MOVE_STAGE);
}

static double *cell_of(const Measurement *matrix, const GroupGpu *row, const GroupGpu *column)
{
    return measurement_cell(matrix, (size_t)indices_find(&matrix->devices, row->index),
                            (size_t)indices_find(&matrix->devices, column->index));
}

static Measurement *add_matrix(const GpuGroup *group, FigureId id)
{
    Measurement *matrix = report_measure(group->session->report, id, NO_DEVICE, NAN);
    measurement_make_matrix(matrix, &group->devices);
    return matrix;
}

static Measurement *matrix_of(PairMatrices *found, size_t v)
{
    const PeerVariant *variant = &variants[v];
    if (found->matrices[v])
        return found->matrices[v];
    Measurement *matrix = add_matrix(found->group, variant->id);
    member_set_text(matrix->params, "engine", variant->engine);
    if (variant->engine)
        member_set_text(matrix->params, "direction", variant->both_ways ? "both-ways" : "one-way");
    member_set_text(matrix->params, "route", is_staged(variant) ? "staged" : "direct");
    return found->matrices[v] = matrix;
}

static void record(PairMatrices *found, size_t v, const PeerPair *pair)
{
    double rate = pair->outcome.rate;
    if (!known(rate) && !found->matrices[v])
        return;
    Measurement *matrix = matrix_of(found, v);
    *cell_of(matrix, pair->actor, pair->peer) = variants[v].engine ? rate : 1e-3 / rate;
    if (variants[v].both_ways)
        *cell_of(matrix, pair->peer, pair->actor) = rate;
    matrix->spread = fmax(matrix->spread, pair->outcome.spread);
}

/* Measures the pairs at the same time, each from both of its sides. */
static void measure_round(PairMatrices *found, PeerPairs *round, bool staged, double length)
{
    const GpuGroup *group = found->group;
    pairs_map(group, round, staged);
    for (size_t v = 0; v < COUNT_OF(variants); v++) {
        const PeerVariant *variant = &variants[v];
        if (is_staged(variant) != staged || (!variant->in_check && group->effort != EFFORT_FULL))
            continue;
        for (int side = variant->both_ways; side < 2; side++) {
            pairs_run(group, round, variant->kind, variant->both_ways,
                      variant->engine ? length : LATENCY_LENGTH);
            for (size_t i = 0; i < round->count; i++) {
                PeerPair *pair = &round->items[i];
                record(found, v, pair);
                *pair = (PeerPair){.actor = pair->peer, .peer = pair->actor};
            }
        }
    }
}

static void measure_alone(PairMatrices *found, PeerPair pair, bool staged, double length)
{
    measure_round(found, &(PeerPairs){&pair, 1}, staged, length);
}

/* Pairs whose positions differ in the same bits have no GPU in common, so in this order they fill
 * the fewest rounds. */
static PeerPairs all_pairs(const GpuGroup *group)
{
    PeerPairs pairs = {0};
    size_t count = group->members.count;
    for (size_t bits = 1; bits < 2 * count; bits++)
        for (size_t a = 0; a < count; a++)
            if (a < (a ^ bits) && (a ^ bits) < count)
                LIST_ADD(pairs, (PeerPair){.actor = group->members.items[a],
                                           .peer = group->members.items[a ^ bits]});
    return pairs;
}

static bool fits_round(const GpuGroup *group, const PeerPairs *round, const PeerPair *pair)
{
    FOR_EACH(other, *round)
        if (group->effort == EFFORT_FULL || share_one_card(pair->actor, pair->peer) ||
            share_one_card(other.actor, other.peer) ||
            graph_pairs_share_link(group->graph, pair->actor->index, pair->peer->index,
                                   other.actor->index, other.peer->index))
            return false;
    return true;
}

static void measure_direct(PairMatrices *found, const PeerPairs *pairs)
{
    PeerPairs waiting = {0};
    FOR_EACH(pair, *pairs)
        if (have_peer_access(pair.actor, pair.peer))
            LIST_ADD(waiting, pair);
    while (waiting.count > 0) {
        PeerPairs round = {0};
        size_t left = 0;
        FOR_EACH(pair, waiting) {
            if (fits_round(found->group, &round, &pair))
                LIST_ADD(round, pair);
            else
                waiting.items[left++] = pair;
        }
        waiting.count = left;
        measure_round(found, &round, false, 1);
        free(round.items);
    }
    free(waiting.items);
}

static GraphPath path_of(const GpuGroup *group, const PeerPair *pair)
{
    return graph_path(group->graph, pair->actor->index, pair->peer->index);
}

/* False for a figure that is not known. */
static bool falls_short(const Measurement *matrix, const PeerPair *pair, double expected)
{
    return fmin(*cell_of(matrix, pair->actor, pair->peer),
                *cell_of(matrix, pair->peer, pair->actor)) < PAIR_SECOND_LOOK * expected;
}

static bool looks_slow(const PairMatrices *found, const PeerPairs *pairs, const PeerPair *pair)
{
    GraphPath path = path_of(found->group, pair);
    for (size_t v = 0; v < COUNT_OF(variants); v++) {
        const Measurement *matrix = found->matrices[v];
        if (!matrix || !variants[v].engine || is_staged(&variants[v]))
            continue;
        if (text_equal(variants[v].kind, MOVE_PUSH) && !path.assumed &&
            falls_short(matrix, pair, path.bandwidth))
            return true;
        FOR_EACH(other, *pairs) {
            GraphPath like = path_of(found->group, &other);
            if (like.class == path.class && like.nvlinks == path.nvlinks &&
                falls_short(matrix, pair, *cell_of(matrix, other.actor, other.peer)))
                return true;
        }
    }
    return false;
}

static void record_access(const GpuGroup *group, const PeerPairs *pairs)
{
    Measurement *access = add_matrix(group, FIGURE_PEER_ACCESS);
    FOR_EACH(pair, *pairs)
        *cell_of(access, pair.actor, pair.peer) = *cell_of(access, pair.peer, pair.actor) =
            have_peer_access(pair.actor, pair.peer);
}

static void note_second_look(const PairMatrices *found, const PeerPair *pair)
{
    for (size_t v = 0; v < COUNT_OF(variants); v++)
        if (found->matrices[v] && !is_staged(&variants[v]))
            member_append(found->matrices[v]->details, "confirmed_alone",
                          json_pack("[ii]", pair->actor->index, pair->peer->index));
}

static void measure_group(Session *session, Effort effort)
{
    AUTO_GROUP GpuGroup group = group_form(session, effort, PROBE_PEER, true);
    if (group.members.count == 0)
        return;
    PairMatrices found = {.group = &group};
    PeerPairs pairs = all_pairs(&group);
    record_access(&group, &pairs);
    measure_direct(&found, &pairs);
    FOR_EACH(pair, pairs) {
        bool slow = !share_one_card(pair.actor, pair.peer) && looks_slow(&found, &pairs, &pair);
        if (slow) {
            measure_alone(&found, pair, false, SECOND_LOOK_LENGTH);
            note_second_look(&found, &pair);
        }
        /* Staged pairs all use the host's memory, so they take turns. */
        if (slow || effort == EFFORT_FULL || !have_peer_access(pair.actor, pair.peer))
            measure_alone(&found, pair, true, 1);
    }
    free(pairs.items);
}

const ProbeCode peer_probe = {.measure_group = measure_group};
