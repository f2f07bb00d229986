/* The together probe: all GPUs copy from the host at once, and a slow one is fed by a sibling. */
#include "source/probe/group/groups.h"
#include "source/probe/group/moves.h"

#include <stdlib.h>

#define TOGETHER_LENGTH 4.0
/* The most promising sibling may turn out to share the bottleneck. */
#define RELAYS_TRIED 2

static Order upload_order(const Member *member, size_t crew)
{
    return (Order){member, NULL, NULL, UPLOAD_PINNED, crew};
}

static Outcome run_alone(const Team *team, Order order, double length)
{
    AUTO_FREE Outcome *outcome = moves_run(team, &(Orders){&order, 1}, length);
    return *outcome;
}

/* The rate of each member by itself. */
static double *measure_alone(const Team *team)
{
    /* Pinning takes longer than a window, so all get that over with at once. */
    Orders first = {0};
    FOR_EACH(member, team->members)
        LIST_ADD(first, upload_order(member, first.count));
    free(moves_run(team, &first, 0));
    free(first.items);

    double *alone = alloc_zeroed(team->members.count, sizeof *alone);
    for (size_t i = 0; i < team->members.count; i++)
        alone[i] = run_alone(team, upload_order(team->members.items[i], 0), 1).rate;
    return alone;
}

static void measure_together(const Team *team, const double *alone)
{
    Orders orders = {0};
    for (size_t i = 0; i < team->members.count; i++)
        if (known(alone[i]))
            LIST_ADD(orders, upload_order(team->members.items[i], 0));
    AUTO_FREE Outcome *outcomes =
        orders.count >= 2 ? moves_run(team, &orders, TOGETHER_LENGTH) : NULL;
    for (size_t i = 0; outcomes && i < orders.count; i++) {
        int index = orders.items[i].actor->index;
        if (!known(outcomes[i].rate))
            continue;
        Measurement *rate = report_measure(team->session->report, FIGURE_HOST_TO_DEVICE_TOGETHER,
                                           index, outcomes[i].rate);
        rate->spread = outcomes[i].spread;
        member_set_number(rate->details, "alone", alone[indices_find(&team->devices, index)]);
    }
    free(orders.items);
}

static double measure_relay(const Team *team, const Member *slow, const Member *sibling)
{
    Mapping mapping = {sibling, slow, false, false};
    if (!team_map(team, &(Mappings){&mapping, 1}))
        return NAN;
    return run_alone(team, (Order){sibling, slow, MOVE_RELAY, UPLOAD_PINNED, 0}, 2).rate;
}

/* The untried sibling that promises most: by its own host copy, and by its path to the slow GPU. */
static const Member *next_sibling(const Team *team, const double *alone, size_t slow,
                                  const Indices *tried)
{
    const Member *target = team->members.items[slow], *best = NULL;
    double promise = 0;
    for (size_t i = 0; i < team->members.count; i++) {
        const Member *sibling = team->members.items[i];
        if (!(alone[slow] < RELAY_TRIED_BELOW * alone[i]) || !member_present(sibling) ||
            indices_contain(tried, sibling->index) || members_share_card(sibling, target) ||
            !members_have_access(sibling, target))
            continue;
        Path path = graph_path(team->graph, sibling->index, target->index);
        double rate = fmin(alone[i], path.bandwidth);
        if (rate > promise) {
            promise = rate;
            best = sibling;
        }
    }
    return best;
}

static void try_relays(const Team *team, const double *alone, size_t slow)
{
    const Member *target = team->members.items[slow], *through = NULL;
    AUTO_INDICES Indices tried = {0};
    double best = 0;
    for (const Member *sibling;
         tried.count < RELAYS_TRIED && (sibling = next_sibling(team, alone, slow, &tried));) {
        LIST_ADD(tried, sibling->index);
        double rate = measure_relay(team, target, sibling);
        if (rate > best) {
            best = rate;
            through = sibling;
        }
    }
    if (!through)
        return;
    double direct = run_alone(team, upload_order(target, 0), 2).rate;
    Measurement *relay =
        report_measure(team->session->report, FIGURE_HOST_TO_DEVICE_RELAY, target->index, best);
    LIST_ADD(relay->devices, through->index);
    member_set_number(relay->details, "direct", direct);
}

static bool all_through_cuda(const Session *session)
{
    FOR_EACH(seat, session->seats)
        if (seat->worker && !text_equal(seat->device->backend, "cuda"))
            return false;
    return true;
}

static void conduct_together(Session *session, Effort effort)
{
    AUTO_TEAM Team team = team_gather(session, effort, GROUP_TOGETHER, all_through_cuda(session));
    if (team.members.count == 0)
        return;
    AUTO_FREE double *alone = measure_alone(&team);
    measure_together(&team, alone);
    for (size_t i = 0; i < team.members.count; i++)
        try_relays(&team, alone, i);
}

const GroupProbe together_probe = {
    GROUP_TOGETHER, "All GPUs copying from the host at once, and a relay for a slow one",
    conduct_together};
