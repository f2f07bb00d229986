#include "source/probe/group/moves.h"

#include <stdlib.h>

#define QUICK_SECONDS 6e-3
#define FULL_SECONDS 40e-3
/* A turn on a shared card lasts about 2 ms, and a window must hold several. */
#define TURNS_LENGTH 2
/* Of the time in which a worker took samples, the share in which its crew must have been busy. */
#define OVERLAP_NEEDED 0.8
/* Each is four times as long as the one before, for workers that got a CPU late. */
#define ATTEMPTS 3

static bool writes_to_peer(const Order *order)
{
    static const char *const kinds[] = {MOVE_WRITE, MOVE_COPY, MOVE_PUSH, MOVE_STAGE, MOVE_RELAY};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(order->kind, kinds[i]))
            return true;
    return false;
}

static bool can_run(const Order *order)
{
    return member_present(order->actor) && (!order->peer || member_present(order->peer));
}

static json_t *request_for(const Team *team, const Order *order, double start, double seconds)
{
    json_t *request = json_object();
    bool uses_host = order->upload || text_equal(order->kind, MOVE_STAGE);
    member_set_text(request, "kind", order->kind);
    member_set_text(request, "upload", order->upload);
    member_set_number(request, "peer", order->peer ? order->peer->index : NAN);
    member_set_number(request, "bytes", uses_host ? team->mailbox_bytes : team->bytes);
    member_set_number(request, "start", start);
    member_set_number(request, "seconds", seconds);
    return request;
}

static void attempt(const Team *team, const Orders *orders, double seconds, json_t **replies)
{
    AUTO_FREE bool *sent = alloc_zeroed(orders->count, sizeof *sent);
    double start = team_start_time(orders->count);
    for (size_t i = 0; i < orders->count; i++) {
        const Order *order = &orders->items[i];
        sent[i] = can_run(order);
        if (sent[i])
            team_send(team, order->actor, "move", request_for(team, order, start, seconds));
    }
    for (size_t i = 0; i < orders->count; i++) {
        json_decref(replies[i]);
        replies[i] = sent[i] ? team_receive(team, orders->items[i].actor) : NULL;
    }
}

typedef enum { CREW_TOGETHER, CREW_APART, CREW_BROKEN } CrewState;

static CrewState crew_state(const Orders *orders, json_t *const *replies, size_t crew)
{
    double busy_from = -INFINITY, busy_until = INFINITY;
    for (size_t i = 0; i < orders->count; i++) {
        if (orders->items[i].crew != crew)
            continue;
        if (!replies[i])
            return CREW_BROKEN;
        busy_from = fmax(busy_from, member_number(replies[i], "busy_from"));
        busy_until = fmin(busy_until, member_number(replies[i], "busy_until"));
    }
    for (size_t i = 0; i < orders->count; i++) {
        double from = member_number(replies[i], "timed_from");
        double until = member_number(replies[i], "timed_until");
        if (orders->items[i].crew == crew &&
            fmin(until, busy_until) - fmax(from, busy_from) < OVERLAP_NEEDED * (until - from))
            return CREW_APART;
    }
    return CREW_TOGETHER;
}

static bool any_crew_apart(const Orders *orders, json_t *const *replies)
{
    FOR_EACH(order, *orders)
        if (crew_state(orders, replies, order.crew) == CREW_APART)
            return true;
    return false;
}

/* Has each GPU that was written to check its own memory, and adds the result to the reply. */
static void verify_at_peers(const Team *team, const Orders *orders, json_t **replies)
{
    for (size_t i = 0; i < orders->count; i++) {
        const Order *order = &orders->items[i];
        if (replies[i] && writes_to_peer(order))
            team_send(team, order->peer, "verify",
                      json_pack("{sisfsb}", "sender", order->actor->index, "bytes",
                                fmax(member_number(replies[i], "bytes"), 0), "staged",
                                text_equal(order->kind, MOVE_STAGE)));
    }
    for (size_t i = 0; i < orders->count; i++) {
        if (!replies[i] || !writes_to_peer(&orders->items[i]))
            continue;
        json_auto_t *check = team_receive(team, orders->items[i].peer);
        member_set_number(replies[i], "wrong",
                          member_number(replies[i], "wrong") + member_number(check, "wrong"));
        if (!check) {
            json_object_del(replies[i], "rate");
            json_object_del(replies[i], "wall_rate");
        }
    }
}

static void record_wrong(const Team *team, const Order *order)
{
    int actor = order->actor->index;
    if (!order->peer) {
        team_wrong_data(team, actor, "Data copied from the host to GPU %d arrived changed.", actor);
        return;
    }
    int peer = order->peer->index;
    bool writes = writes_to_peer(order);
    team_wrong_data(team, actor, "Data from GPU %d arrived changed at GPU %d, %s.",
                    writes ? actor : peer, writes ? peer : actor,
                    text_equal(order->kind, MOVE_STAGE) ? "staged through the host"
                                                        : "by peer access");
}

Outcome *moves_run(const Team *team, const Orders *orders, double length)
{
    AUTO_FREE json_t **replies = alloc_zeroed(orders->count, sizeof *replies);
    double seconds = length * (team->effort == EFFORT_FULL ? FULL_SECONDS : QUICK_SECONDS);
    seconds *= team->take_turns ? TURNS_LENGTH : 1;
    attempt(team, orders, seconds, replies);
    for (int i = 1; i < ATTEMPTS && any_crew_apart(orders, replies); i++) {
        seconds *= 4;
        attempt(team, orders, seconds, replies);
    }
    verify_at_peers(team, orders, replies);

    Outcome *outcomes = alloc_zeroed(orders->count, sizeof *outcomes);
    for (size_t i = 0; i < orders->count; i++) {
        const Order *order = &orders->items[i];
        CrewState state = crew_state(orders, replies, order->crew);
        bool wrong = member_number(replies[i], "wrong") > 0;
        if (wrong)
            record_wrong(team, order);
        if (state == CREW_APART)
            report_incident(team->session->report, INCIDENT_UNAVAILABLE, order->actor->index,
                            team->step,
                            "A figure is missing, since the workers could not be made to run at "
                            "the same time. Each needs a free CPU.");
        double rate = member_number(replies[i], team->take_turns ? "wall_rate" : "rate") / 1e9;
        outcomes[i] = (Outcome){state == CREW_TOGETHER && !wrong ? rate : NAN,
                                member_number(replies[i], "spread"), wrong};
    }
    for (size_t i = 0; i < orders->count; i++)
        json_decref(replies[i]);
    return outcomes;
}

void pairings_map(const Team *team, Pairings *pairings, bool staged)
{
    Mappings mappings = {0};
    FOR_EACH(pairing, *pairings) {
        LIST_ADD(mappings, (Mapping){pairing.actor, pairing.peer, staged, false});
        LIST_ADD(mappings, (Mapping){pairing.peer, pairing.actor, staged, false});
    }
    team_map(team, &mappings);
    size_t kept = 0;
    for (size_t i = 0; i + 1 < mappings.count; i += 2)
        if (mappings.items[i].made && mappings.items[i + 1].made)
            pairings->items[kept++] = pairings->items[i / 2];
    pairings->count = kept;
    free(mappings.items);
}

/* A staged transfer is a pipeline: the sender downloads while the receiver uploads, and the slower
 * of the two sets the pace. */
static void add_orders(Orders *orders, const Pairing *pairing, const char *kind, bool both_ways)
{
    const char *upload = text_equal(kind, MOVE_STAGE) ? UPLOAD_MAILBOX : NULL;
    size_t crew = orders->count;
    LIST_ADD(*orders,
             (Order){pairing->actor, pairing->peer, kind, both_ways ? upload : NULL, crew});
    if (both_ways)
        LIST_ADD(*orders, (Order){pairing->peer, pairing->actor, kind, upload, crew});
    else if (upload)
        LIST_ADD(*orders, (Order){pairing->peer, NULL, NULL, upload, crew});
}

static Outcome combined(Outcome a, Outcome b, bool staged, bool both_ways)
{
    double rate = a.rate + b.rate;
    if (staged && known(rate))
        rate = fmin(a.rate, b.rate) * (both_ways ? 2 : 1);
    return (Outcome){rate, fmax(a.spread, b.spread), a.wrong || b.wrong};
}

void pairings_run(const Team *team, Pairings *pairings, const char *kind, bool both_ways,
                  double length)
{
    if (pairings->count == 0)
        return;
    Orders orders = {0};
    FOR_EACH(pairing, *pairings)
        add_orders(&orders, &pairing, kind, both_ways);
    AUTO_FREE Outcome *outcomes = moves_run(team, &orders, length);
    bool staged = text_equal(kind, MOVE_STAGE);
    for (size_t i = 0; i < pairings->count; i++)
        pairings->items[i].outcome =
            staged || both_ways ? combined(outcomes[2 * i], outcomes[2 * i + 1], staged, both_ways)
                                : outcomes[i];
    free(orders.items);
}
