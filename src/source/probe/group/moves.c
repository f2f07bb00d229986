#include "source/probe/group/moves.h"

#include <stdlib.h>

#define QUICK_SECONDS 6e-3
#define FULL_SECONDS 40e-3
/* A turn on a shared card lasts about 2 ms, and a window must hold several. */
#define TURNS_LENGTH 2
/* Of the time in which a worker took samples, the share in which its whole set must have run. */
#define OVERLAP_NEEDED 0.8
/* Each is four times as long as the one before, for workers that got a CPU late. */
#define ATTEMPTS 3

static bool writes_to_peer(const MoveRequest *order)
{
    static const char *const kinds[] = {MOVE_WRITE, MOVE_COPY, MOVE_PUSH, MOVE_STAGE, MOVE_RELAY};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(order->kind, kinds[i]))
            return true;
    return false;
}

static bool can_run(const MoveRequest *order)
{
    return group_gpu_alive(order->actor) && (!order->peer || group_gpu_alive(order->peer));
}

static json_t *request_for(const GpuGroup *group, const MoveRequest *order, double start,
                           double seconds)
{
    json_t *request = json_object();
    bool uses_host = order->upload || text_equal(order->kind, MOVE_STAGE);
    member_set_text(request, "kind", order->kind);
    member_set_text(request, "upload", order->upload);
    member_set_number(request, "peer", order->peer ? order->peer->index : NAN);
    member_set_number(request, "bytes", uses_host ? group->staging_bytes : group->bytes);
    member_set_number(request, "start", start);
    member_set_number(request, "seconds", seconds);
    return request;
}

static void attempt(const GpuGroup *group, const MoveRequests *orders, double seconds,
                    json_t **replies)
{
    AUTO_FREE bool *sent = alloc_zeroed(orders->count, sizeof *sent);
    double start = group_start_time(orders->count);
    for (size_t i = 0; i < orders->count; i++) {
        const MoveRequest *order = &orders->items[i];
        sent[i] = can_run(order);
        if (sent[i])
            group_send(group, order->actor, "move", request_for(group, order, start, seconds));
    }
    for (size_t i = 0; i < orders->count; i++) {
        json_decref(replies[i]);
        replies[i] = sent[i] ? group_receive(group, orders->items[i].actor) : NULL;
    }
}

typedef enum { OVERLAP_ENOUGH, OVERLAP_TOO_SHORT, OVERLAP_NO_REPLY } Overlap;

static Overlap overlap_of(const MoveRequests *orders, json_t *const *replies, size_t set)
{
    double busy_from = -INFINITY, busy_until = INFINITY;
    for (size_t i = 0; i < orders->count; i++) {
        if (orders->items[i].set != set)
            continue;
        if (!replies[i])
            return OVERLAP_NO_REPLY;
        busy_from = fmax(busy_from, member_number(replies[i], "busy_from"));
        busy_until = fmin(busy_until, member_number(replies[i], "busy_until"));
    }
    for (size_t i = 0; i < orders->count; i++) {
        double from = member_number(replies[i], "timed_from");
        double until = member_number(replies[i], "timed_until");
        if (orders->items[i].set == set &&
            fmin(until, busy_until) - fmax(from, busy_from) < OVERLAP_NEEDED * (until - from))
            return OVERLAP_TOO_SHORT;
    }
    return OVERLAP_ENOUGH;
}

static bool any_set_apart(const MoveRequests *orders, json_t *const *replies)
{
    FOR_EACH(order, *orders)
        if (overlap_of(orders, replies, order.set) == OVERLAP_TOO_SHORT)
            return true;
    return false;
}

/* Has each GPU that was written to check its own memory, and adds the result to the reply. */
static void verify_at_peers(const GpuGroup *group, const MoveRequests *orders, json_t **replies)
{
    for (size_t i = 0; i < orders->count; i++) {
        const MoveRequest *order = &orders->items[i];
        if (replies[i] && writes_to_peer(order))
            group_send(group, order->peer, "verify",
                       json_pack("{sisfsb}", "sender", order->actor->index, "bytes",
                                 fmax(member_number(replies[i], "bytes"), 0), "staged",
                                 text_equal(order->kind, MOVE_STAGE)));
    }
    for (size_t i = 0; i < orders->count; i++) {
        if (!replies[i] || !writes_to_peer(&orders->items[i]))
            continue;
        json_auto_t *check = group_receive(group, orders->items[i].peer);
        member_set_number(replies[i], "wrong",
                          member_number(replies[i], "wrong") + member_number(check, "wrong"));
        if (!check) {
            json_object_del(replies[i], "rate");
            json_object_del(replies[i], "wall_rate");
        }
    }
}

static void record_wrong(const GpuGroup *group, const MoveRequest *order)
{
    int actor = order->actor->index;
    if (!order->peer) {
        group_wrong_data(group, actor, "Data copied from the host to GPU %d arrived changed.",
                         actor);
        return;
    }
    int peer = order->peer->index;
    bool writes = writes_to_peer(order);
    group_wrong_data(group, actor, "Data from GPU %d arrived changed at GPU %d, %s.",
                     writes ? actor : peer, writes ? peer : actor,
                     text_equal(order->kind, MOVE_STAGE) ? "staged through the host"
                                                         : "by peer access");
}

MoveOutcome *moves_run(const GpuGroup *group, const MoveRequests *orders, double length)
{
    AUTO_FREE json_t **replies = alloc_zeroed(orders->count, sizeof *replies);
    double seconds = length * (group->effort == EFFORT_FULL ? FULL_SECONDS : QUICK_SECONDS);
    seconds *= group->take_turns ? TURNS_LENGTH : 1;
    attempt(group, orders, seconds, replies);
    for (int i = 1; i < ATTEMPTS && any_set_apart(orders, replies); i++) {
        seconds *= 4;
        attempt(group, orders, seconds, replies);
    }
    verify_at_peers(group, orders, replies);

    MoveOutcome *outcomes = alloc_zeroed(orders->count, sizeof *outcomes);
    for (size_t i = 0; i < orders->count; i++) {
        const MoveRequest *order = &orders->items[i];
        Overlap state = overlap_of(orders, replies, order->set);
        bool wrong = member_number(replies[i], "wrong") > 0;
        if (wrong)
            record_wrong(group, order);
        if (state == OVERLAP_TOO_SHORT)
            report_incident(group->session->report, INCIDENT_UNAVAILABLE, order->actor->index,
                            group->step,
                            "A figure is missing, since the workers could not be made to run at "
                            "the same time. Each needs a free CPU.");
        double rate = member_number(replies[i], group->take_turns ? "wall_rate" : "rate") / 1e9;
        outcomes[i] = (MoveOutcome){state == OVERLAP_ENOUGH && !wrong ? rate : NAN,
                                    member_number(replies[i], "spread"), wrong};
    }
    for (size_t i = 0; i < orders->count; i++)
        json_decref(replies[i]);
    return outcomes;
}

void pairs_map(const GpuGroup *group, PeerPairs *pairs, bool staged)
{
    Mappings mappings = {0};
    FOR_EACH(pair, *pairs) {
        LIST_ADD(mappings, (Mapping){pair.actor, pair.peer, staged, false});
        LIST_ADD(mappings, (Mapping){pair.peer, pair.actor, staged, false});
    }
    group_map(group, &mappings);
    size_t kept = 0;
    for (size_t i = 0; i + 1 < mappings.count; i += 2)
        if (mappings.items[i].made && mappings.items[i + 1].made)
            pairs->items[kept++] = pairs->items[i / 2];
    pairs->count = kept;
    free(mappings.items);
}

/* A staged transfer is a pipeline: the sender downloads while the receiver uploads, and the slower
 * of the two sets the pace. */
static void add_orders(MoveRequests *orders, const PeerPair *pair, const char *kind, bool both_ways)
{
    const char *upload = text_equal(kind, MOVE_STAGE) ? UPLOAD_STAGING : NULL;
    size_t set = orders->count;
    LIST_ADD(*orders, (MoveRequest){pair->actor, pair->peer, kind, both_ways ? upload : NULL, set});
    if (both_ways)
        LIST_ADD(*orders, (MoveRequest){pair->peer, pair->actor, kind, upload, set});
    else if (upload)
        LIST_ADD(*orders, (MoveRequest){pair->peer, NULL, NULL, upload, set});
}

static MoveOutcome combined(MoveOutcome a, MoveOutcome b, bool staged, bool both_ways)
{
    double rate = a.rate + b.rate;
    if (staged && known(rate))
        rate = fmin(a.rate, b.rate) * (both_ways ? 2 : 1);
    return (MoveOutcome){rate, fmax(a.spread, b.spread), a.wrong || b.wrong};
}

void pairs_run(const GpuGroup *group, PeerPairs *pairs, const char *kind, bool both_ways,
               double length)
{
    if (pairs->count == 0)
        return;
    MoveRequests orders = {0};
    FOR_EACH(pair, *pairs)
        add_orders(&orders, &pair, kind, both_ways);
    AUTO_FREE MoveOutcome *outcomes = moves_run(group, &orders, length);
    bool staged = text_equal(kind, MOVE_STAGE);
    for (size_t i = 0; i < pairs->count; i++)
        pairs->items[i].outcome =
            staged || both_ways ? combined(outcomes[2 * i], outcomes[2 * i + 1], staged, both_ways)
                                : outcomes[i];
    free(orders.items);
}
