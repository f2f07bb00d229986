/* The "peer" request of source/probe/peer/protocol.h. Requests with the same start run at the same
 * time. The rules of the real driver hold: memory must be mapped before it is used, only with peer
 * access, and for few peers at a time. */
#include "sim/card.h"
#include "sim/fabric.h"
#include "sim/sim.h"
#include "source/probe/peer/protocol.h"

#include <stdlib.h>

#define PREPARE_SECONDS 0.03
#define MAPPING_SECONDS 0.005
#define LAUNCH_SECONDS 5e-6
/* A move's load outlasts its window by this factor. */
#define WINDOW_OVERRUN 1.25
/* How much faster a reader gets through a buffer that its own caches hold. */
#define CACHE_HIT_RATE 4000.0

static bool runs_beside(const Worker *other, const Call *call, const char *member)
{
    return text_equal(other->request, PEER_REQUEST) &&
           text_equal(member_text(other->arguments, "action"),
                      member_text(call->arguments, "action")) &&
           member_number(other->arguments, member) == member_number(call->arguments, member);
}

static int index_at(const json_t *list, size_t position)
{
    return (int)json_integer_value(json_array_get(list, position));
}

static const SimCard *mapped_card(const Worker *worker, int index, bool staged)
{
    const Indices *mapped = staged ? &worker->staged : &worker->mapped;
    if (!indices_contain(mapped, index))
        machine_refuse("GPU %d used GPU %d without mapping it.", worker->index, index);
    return &machine()->cards[worker->positions[index]];
}

static bool link_has(const SimCard *a, const SimCard *b, const char *fault)
{
    json_auto_t *link = a == b ? NULL : machine_link(a, b);
    return member_is_true(link, fault);
}

static json_t *prepare(Call *call)
{
    Worker *worker = call->worker;
    double bytes = member_number(call->arguments, "bytes");
    while (3 * bytes > worker->budget_bytes && bytes > MIB)
        bytes /= 2;
    call->ends += PREPARE_SECONDS;
    json_t *reply =
        json_pack("{sisi}", "handle", worker->card->position, "staging", worker->card->position);
    member_set_number(reply, "bytes", bytes);
    member_set_number(reply, "staging_bytes",
                      fmin(bytes, member_number(call->arguments, "staging_bytes")));
    const json_t *ordinals = json_object_get(call->arguments, "ordinals");
    for (size_t i = 0; i < json_array_size(ordinals); i++)
        member_append(reply, "reaches",
                      json_boolean(fabric_gives_access(
                          worker->card, card_by_ordinal("cuda", index_at(ordinals, i)))));
    return reply;
}

static json_t *link_peers(Call *call)
{
    Worker *worker = call->worker;
    worker->mapped.count = worker->staged.count = 0;
    const json_t *peers = json_object_get(call->arguments, "peers");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        bool staged = !member_known(peer, "handle");
        int index = member_int(peer, "index", 0);
        worker->positions[index] = member_int(peer, staged ? "staging" : "handle", 0);
        indices_add_once(staged ? &worker->staged : &worker->mapped, index);
        if (!staged && (worker->mapped.count > PEER_MAX_MAPPED ||
                        !fabric_gives_access(worker->card, mapped_card(worker, index, false))))
            machine_refuse("GPU %d may not map GPU %d.", worker->index, index);
        call->ends += MAPPING_SECONDS;
    }
    return NULL;
}

static bool is_kind(const json_t *move, const char *kind)
{
    return text_equal(member_text(move, "kind"), kind);
}

static bool reads(const json_t *move)
{
    return is_kind(move, MOVE_READ) || is_kind(move, MOVE_PULL) || is_kind(move, MOVE_CHASE);
}

static const SimCard *peer_of(const Worker *worker)
{
    const json_t *move = worker->arguments;
    return member_known(move, "kind")
               ? mapped_card(worker, member_int(move, "peer", 0), is_kind(move, MOVE_STAGE))
               : NULL;
}

/* The two lanes of a move keep pace, so they are one flow. */
static Flow flow_of_move(const Worker *worker)
{
    const json_t *move = worker->arguments;
    const SimCard *own = worker->card, *peer = peer_of(worker);
    Engine engine = is_kind(move, MOVE_READ)                                ? BY_KERNEL_LOADS
                    : is_kind(move, MOVE_WRITE) || is_kind(move, MOVE_COPY) ? BY_KERNEL_STORES
                                                                            : BY_COPY_ENGINE;
    Flow flow = {0};
    if (member_known(move, "upload")) {
        flow_with_host(&flow, own, true);
        /* What is planted on a card's uploads holds however they are measured. */
        flow_cap(&flow, own, card_lasting_scale(own, figure_catalog[FIGURE_HOST_TO_DEVICE].id));
    }
    if (is_kind(move, MOVE_STAGE))
        flow_with_host(&flow, own, false);
    else if (peer)
        flow_between(&flow, reads(move) ? peer : own, reads(move) ? own : peer, engine);
    return flow;
}

static double shared_rate(const Call *call)
{
    Flows flows = {0};
    LIST_ADD(flows, flow_of_move(call->worker));
    FOR_EACH(other, *all_workers())
        if (other != call->worker && runs_beside(other, call, "start"))
            LIST_ADD(flows, flow_of_move(other));
    flows_share(&flows);
    double rate = flows.items[0].rate * 1e9;
    free(flows.items);
    return rate;
}

static json_t *move(Call *call)
{
    const json_t *order = call->arguments;
    SimCard *own = call->worker->card;
    const SimCard *peer = peer_of(call->worker);
    bool direct = peer && !is_kind(order, MOVE_STAGE);
    bool corrupt = direct && link_has(own, peer, "corrupt");
    double start = member_number(order, "start");
    call->ends = direct && link_has(own, peer, "hangs")
                     ? INFINITY
                     : start + WINDOW_OVERRUN * member_number(order, "seconds");
    if (peer && !reads(order) && known(call->ends))
        FOR_EACH(other, *all_workers())
            if (other->index == member_int(order, "peer", 0))
                other->inbox_from = corrupt ? NO_DEVICE : call->worker->index;

    double rate =
        is_kind(order, MOVE_CHASE) ? 1 / fabric_latency_seconds(own, peer) : shared_rate(call);
    AUTO_FREE char *id = text_format("peer.%s", member_text(order, "kind") ?: "");
    json_t *reply = json_object();
    member_set_number(reply, "rate", with_noise(rate * (direct ? card_planted_scale(own, id) : 1)));
    member_set_number(reply, "wall_rate", member_number(reply, "rate"));
    member_set_number(reply, "spread", 0.001);
    member_set_number(reply, "bytes", member_number(order, "bytes"));
    member_set_number(reply, "wrong", corrupt && reads(order));
    member_set_number(reply, "busy_from", start);
    member_set_number(reply, "timed_from", start);
    member_set_number(reply, "timed_until", call->ends);
    member_set_number(reply, "busy_until", call->ends);
    return reply;
}

static json_t *verify(Call *call)
{
    bool intact = call->worker->inbox_from == member_int(call->arguments, "sender", 0);
    call->worker->inbox_from = NO_DEVICE;
    return json_pack("{si}", "wrong", !intact);
}

static void add_reads(Flows *flows, const Worker *reader)
{
    const json_t *peers = json_object_get(reader->arguments, "peers");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        Flow flow = {0};
        flow_between(&flow, mapped_card(reader, index_at(peers, i), false), reader->card,
                     BY_KERNEL_LOADS);
        LIST_ADD(*flows, flow);
    }
}

static json_t *gather(Call *call)
{
    const Worker *worker = call->worker;
    Flows flows = {0};
    add_reads(&flows, worker);
    size_t own_count = flows.count;
    FOR_EACH(other, *all_workers())
        if (other != worker && runs_beside(other, call, "start"))
            add_reads(&flows, other);

    double pace = 0;
    bool corrupt = false, hangs = false;
    for (size_t i = 0; i < own_count; i++) {
        int index = index_at(json_object_get(call->arguments, "peers"), i);
        pace = fmax(pace, flows_lockstep_seconds(&flows, &flows.items[i]));
        corrupt |= link_has(worker->card, mapped_card(worker, index, false), "corrupt");
        hangs |= link_has(worker->card, mapped_card(worker, index, false), "hangs");
    }
    free(flows.items);
    if (!member_is_true(call->arguments, "uncached") &&
        member_number(call->arguments, "buffer_bytes") <
            fact_number(worker->card->rated, FACT_L2_BYTES))
        pace = own_count / CACHE_HIT_RATE;

    double start = member_number(call->arguments, "start");
    double seconds =
        with_noise(LAUNCH_SECONDS + pace * member_number(call->arguments, "bytes") / 1e9);
    call->ends = hangs ? INFINITY : start + seconds;
    return json_pack("{sfsfsfsi}", "began", start, "ended", start + seconds, "seconds", seconds,
                     "wrong", corrupt);
}

static json_t *reduce(Call *call)
{
    const json_t *ranks = json_object_get(call->arguments, "ranks");
    size_t count = json_array_size(ranks);
    Flows flows = {0};
    bool corrupt = false, stalled = false;
    for (size_t i = 0; i < count && !stalled; i++) {
        const Worker *rank = NULL;
        FOR_EACH(other, *all_workers())
            if (other->index == index_at(ranks, i))
                rank = other;
        stalled = !rank || member_known(json_object_get(rank->card->spec, "fail"), "peer.reduce");
        if (stalled)
            break;
        bool staged = member_is_true(rank->arguments, "staged_out");
        const SimCard *next = mapped_card(rank, index_at(ranks, (i + 1) % count), staged);
        Flow flow = {0};
        if (staged) {
            flow_with_host(&flow, rank->card, false);
            flow_with_host(&flow, next, true);
        } else {
            flow_between(&flow, rank->card, next, BY_KERNEL_STORES);
        }
        LIST_ADD(flows, flow);
        corrupt |= !staged && link_has(rank->card, next, "corrupt");
        stalled = !staged && link_has(rank->card, next, "hangs");
        if (stalled && rank == call->worker)
            call->ends = INFINITY;
    }
    double pace = 0;
    for (size_t i = 0; i < flows.count; i++)
        pace = fmax(pace, flows_lockstep_seconds(&flows, &flows.items[i]));
    free(flows.items);
    if (stalled) {
        call->ends += PEER_PATIENCE_SECONDS;
        return json_pack("{sb}", "stalled", true);
    }
    double step = LAUNCH_SECONDS + pace * member_number(call->arguments, "chunk_bytes") / 1e9;
    double seconds = with_noise(2.0 * (count - 1) * step);
    call->ends += (member_number(call->arguments, "repeats") + 1) * (seconds + step);
    return json_pack("{sfsfsi}", "seconds", seconds, "wall_seconds", seconds + step, "wrong",
                     corrupt);
}

json_t *answer_peer(Call *call)
{
    static const struct {
        const char *action;
        Answer *answer;
    } actions[] = {
        {"prepare", prepare}, {"link", link_peers}, {"move", move},          {"verify", verify},
        {"gather", gather},   {"reduce", reduce},   {"release", link_peers},
    };
    const char *action = member_text(call->arguments, "action");
    AUTO_FREE char *step = text_format("peer.%s", action);
    if (fails_at(call, call->worker->card->spec, step))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(actions[i].action, action))
            return actions[i].answer(call);
    trouble_set(call->trouble, INCIDENT_UNAVAILABLE, NULL, "The %s action is not simulated.",
                action);
    return NULL;
}
