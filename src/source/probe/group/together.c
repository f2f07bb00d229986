/* The together probe: all GPUs copy from the host at once, and a slow one is fed by a sibling. */
#include "model/relay.h"
#include "source/probe/group/moves.h"

#include <stdlib.h>

#define TOGETHER_LENGTH 4.0
/* The most promising sibling may turn out to share the bottleneck. */
#define RELAYS_TRIED 2

static MoveRequest upload_order(const GroupGpu *member, size_t set)
{
    return (MoveRequest){member, NULL, NULL, UPLOAD_PINNED, set};
}

static MoveOutcome run_alone(const GpuGroup *group, MoveRequest order, double length)
{
    AUTO_FREE MoveOutcome *outcome = moves_run(group, &(MoveRequests){&order, 1}, length);
    return *outcome;
}

/* The rate of each member by itself. */
static double *measure_alone(const GpuGroup *group)
{
    /* Pinning takes longer than a window, so all get that over with at once. */
    MoveRequests first = {0};
    FOR_EACH(member, group->members)
        LIST_ADD(first, upload_order(member, first.count));
    free(moves_run(group, &first, 0));
    free(first.items);

    double *alone = alloc_zeroed(group->members.count, sizeof *alone);
    for (size_t i = 0; i < group->members.count; i++)
        alone[i] = run_alone(group, upload_order(group->members.items[i], 0), 1).rate;
    return alone;
}

static void measure_together(const GpuGroup *group, const double *alone)
{
    MoveRequests orders = {0};
    for (size_t i = 0; i < group->members.count; i++)
        if (known(alone[i]))
            LIST_ADD(orders, upload_order(group->members.items[i], 0));
    AUTO_FREE MoveOutcome *outcomes =
        orders.count >= 2 ? moves_run(group, &orders, TOGETHER_LENGTH) : NULL;
    for (size_t i = 0; outcomes && i < orders.count; i++) {
        int index = orders.items[i].actor->index;
        if (!known(outcomes[i].rate))
            continue;
        Measurement *rate = report_measure(group->session->report, FIGURE_HOST_TO_DEVICE_TOGETHER,
                                           index, outcomes[i].rate);
        rate->spread = outcomes[i].spread;
        member_set_number(rate->details, "alone", alone[indices_find(&group->devices, index)]);
    }
    free(orders.items);
}

static double measure_relay(const GpuGroup *group, const GroupGpu *slow, const GroupGpu *sibling)
{
    Mapping mapping = {sibling, slow, false, false};
    if (!group_map(group, &(Mappings){&mapping, 1}))
        return NAN;
    return run_alone(group, (MoveRequest){sibling, slow, MOVE_RELAY, UPLOAD_PINNED, 0}, 2).rate;
}

/* The untried sibling that promises most: by its own host copy, and by its path to the slow GPU. */
static const GroupGpu *next_sibling(const GpuGroup *group, const double *alone, size_t slow,
                                    const Indices *tried)
{
    const GroupGpu *target = group->members.items[slow], *best = NULL;
    double promise = 0;
    for (size_t i = 0; i < group->members.count; i++) {
        const GroupGpu *sibling = group->members.items[i];
        if (!(alone[slow] < RELAY_TRIED_BELOW * alone[i]) || !group_gpu_alive(sibling) ||
            indices_contain(tried, sibling->index) || share_one_card(sibling, target) ||
            !have_peer_access(sibling, target))
            continue;
        GraphPath path = graph_path(group->graph, sibling->index, target->index);
        double rate = fmin(alone[i], path.bandwidth);
        if (rate > promise) {
            promise = rate;
            best = sibling;
        }
    }
    return best;
}

static void try_relays(const GpuGroup *group, const double *alone, size_t slow)
{
    const GroupGpu *target = group->members.items[slow], *through = NULL;
    AUTO_INDICES Indices tried = {0};
    double best = 0;
    for (const GroupGpu *sibling;
         tried.count < RELAYS_TRIED && (sibling = next_sibling(group, alone, slow, &tried));) {
        LIST_ADD(tried, sibling->index);
        double rate = measure_relay(group, target, sibling);
        if (rate > best) {
            best = rate;
            through = sibling;
        }
    }
    if (!through)
        return;
    double direct = run_alone(group, upload_order(target, 0), 2).rate;
    Measurement *relay =
        report_measure(group->session->report, FIGURE_HOST_TO_DEVICE_RELAY, target->index, best);
    LIST_ADD(relay->devices, through->index);
    member_set_number(relay->details, "direct", direct);
}

static bool all_can_share(const Session *session)
{
    FOR_EACH(gpu, session->gpus)
        if (gpu->worker && !backend_can(gpu->device->backend, PEER_CAPABILITIES))
            return false;
    return true;
}

static void measure_group(Session *session, Effort effort)
{
    AUTO_GROUP GpuGroup group = group_form(session, effort, PROBE_TOGETHER, all_can_share(session));
    if (group.members.count == 0)
        return;
    AUTO_FREE double *alone = measure_alone(&group);
    measure_together(&group, alone);
    for (size_t i = 0; i < group.members.count; i++)
        try_relays(&group, alone, i);
}

const ProbeCode together_probe = {.measure_group = measure_group};
