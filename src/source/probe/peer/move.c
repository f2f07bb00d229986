/* One transfer, repeated through a window of time that other workers keep as well. */
#include "source/probe/peer/stamp.h"
#include "source/probe/probe.h"

#include <stdlib.h>

#define FIRST_BYTES (2 * MIB)
/* A transfer grows until it takes this long, which puts the cost of starting it near 1%. */
#define TRIAL_SECONDS 0.5e-3
#define FEWEST_SAMPLES 3
/* The load runs for this share of the window before and after the samples, so that a worker that
 * starts a little late is still timed against the others' load. */
#define MARGIN 0.25
/* Few enough pages that the TLB holds them: the link is timed, not a page walk. */
#define CHASE_BYTES (2 * MIB)
#define CHASE_LOADS 512

typedef struct {
    PeerExchange *exchange;
    const char *kind;
    const PeerMemory *peer;
    const void *upload; /* host memory, or NULL */
    size_t bytes, most;
    size_t turn; /* a relay fills one half of the scratch region while it passes on the other */
} RepeatedMove;

static void engine_copy(Gpu *gpu, Place to, Place from, size_t bytes)
{
    gpu_copy(gpu, to.buffer, to.offset, from.buffer, from.offset, bytes);
}

static Place scratch_half(const RepeatedMove *move, size_t turn)
{
    const PeerMemory *own = &move->exchange->own;
    Place place = place_in(own, REGION_SCRATCH);
    place.offset += turn % 2 * region_bytes(own) / 2;
    return place;
}

static void queue_transfer(const RepeatedMove *move)
{
    Gpu *gpu = move->exchange->gpu;
    const PeerMemory *own = &move->exchange->own, *peer = move->peer;
    Place source = place_in(own, REGION_SOURCE), inbox = place_in(peer, REGION_INBOX);
    Buffer wrong = move->exchange->wrong;
    size_t bytes = move->bytes;
    if (text_equal(move->kind, MOVE_READ))
        stamp_read(gpu, place_in(peer, REGION_SOURCE), bytes, stamp_of(peer->index), wrong);
    else if (text_equal(move->kind, MOVE_WRITE))
        stamp_fill(gpu, inbox, bytes, stamp_of(own->index));
    else if (text_equal(move->kind, MOVE_COPY))
        stamp_copy(gpu, inbox, source, bytes);
    else if (text_equal(move->kind, MOVE_PULL))
        engine_copy(gpu, place_in(own, REGION_SCRATCH), place_in(peer, REGION_SOURCE), bytes);
    else if (text_equal(move->kind, MOVE_PUSH))
        engine_copy(gpu, inbox, source, bytes);
    else if (text_equal(move->kind, MOVE_RELAY))
        engine_copy(gpu, inbox, scratch_half(move, move->turn + 1), bytes);
    else if (text_equal(move->kind, MOVE_STAGE))
        gpu_download(gpu, LANE_MAIN, peer->staging.space.data, source.buffer, source.offset, bytes);
    else if (text_equal(move->kind, MOVE_CHASE))
        stamp_chase(gpu, peer->arena, CHASE_BYTES, CHASE_LOADS, stamp_of(peer->index), wrong);
}

/* The time of the slower lane. */
static double trial(RepeatedMove *move)
{
    Gpu *gpu = move->exchange->gpu;
    move->turn += text_equal(move->kind, MOVE_RELAY);
    if (move->upload) {
        Place to = scratch_half(move, move->turn);
        gpu_timer_start(gpu, LANE_SIDE);
        gpu_upload(gpu, LANE_SIDE, to.buffer, to.offset, move->upload, move->bytes);
        gpu_timer_stop(gpu, LANE_SIDE);
    }
    if (move->kind) {
        gpu_timer_start(gpu, LANE_MAIN);
        queue_transfer(move);
        gpu_timer_stop(gpu, LANE_MAIN);
    }
    return fmax(move->upload ? gpu_timer_seconds(gpu, LANE_SIDE) : NAN,
                move->kind ? gpu_timer_seconds(gpu, LANE_MAIN) : NAN);
}

static const void *upload_source(PeerExchange *exchange, const char *name)
{
    Gpu *gpu = exchange->gpu;
    if (text_equal(name, UPLOAD_STAGING)) {
        staging_pin(&exchange->own.staging, gpu);
        return exchange->own.staging.space.data;
    }
    if (name && !exchange->pinned.data) {
        exchange->pinned = gpu_pin(gpu, exchange->host_bytes);
        gpu_read(gpu, exchange->pinned.data, exchange->own.arena, 0, exchange->host_bytes);
    }
    return name ? exchange->pinned.data : NULL;
}

static void sample(RepeatedMove *move, const json_t *arguments, json_t *reply)
{
    Gpu *gpu = move->exchange->gpu;
    double start = member_number(arguments, "start"), window = member_number(arguments, "seconds");
    LIST(double) times = {0};
    exchange_await_start(arguments);
    member_set_number(reply, "busy_from", clock_seconds());
    for (bool warm = false; gpu_ok(gpu);) {
        double began = clock_seconds();
        if (times.count >= FEWEST_SAMPLES && began > start + window)
            break;
        double seconds = trial(move);
        if (seconds < TRIAL_SECONDS && 2 * move->bytes <= move->most) {
            move->bytes *= 2;
            times.count = 0;
        } else if (warm && began >= start + MARGIN * window) {
            if (times.count == 0)
                member_set_number(reply, "timed_from", began);
            LIST_ADD(times, seconds);
        }
        warm = true;
    }
    member_set_number(reply, "timed_until", clock_seconds());
    double timed_seconds = member_number(reply, "timed_until") - member_number(reply, "timed_from");
    while (gpu_ok(gpu) && clock_seconds() < start + (1 + MARGIN) * window)
        trial(move);
    member_set_number(reply, "busy_until", clock_seconds());

    Estimate time = estimate_of(times.items, (int)times.count);
    size_t amount = text_equal(move->kind, MOVE_CHASE) ? CHASE_LOADS : move->bytes;
    member_set_number(reply, "rate", amount / time.value);
    member_set_number(reply, "wall_rate", amount * times.count / timed_seconds);
    member_set_number(reply, "spread", time.spread);
    member_set_number(reply, "bytes", move->bytes);
    free(times.items);
}

json_t *exchange_move(PeerExchange *exchange, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    const PeerMemory *own = &exchange->own;
    const char *upload = member_text(arguments, "upload");
    RepeatedMove move = {
        .exchange = exchange,
        .kind = member_text(arguments, "kind"),
        .upload = upload_source(exchange, upload),
        .most = exchange_size(arguments, "bytes", region_bytes(own) / (upload ? 2 : 1)),
    };
    move.peer = move.kind ? exchange_peer(exchange, member_int(arguments, "peer", NO_DEVICE)) : own;
    move.bytes = move.most < FIRST_BYTES ? move.most : FIRST_BYTES;
    if (text_equal(move.kind, MOVE_CHASE))
        move.most = 0;

    json_t *reply = json_object();
    sample(&move, arguments, reply);
    /* What was written to a peer is checked there; what arrived here is checked now. */
    Place scratch = place_in(own, REGION_SCRATCH);
    bool arrived = text_equal(move.kind, MOVE_PULL) || text_equal(upload, UPLOAD_PINNED);
    Stamp stamp = stamp_of(upload ? own->index : move.peer->index);
    member_set_number(reply, "wrong",
                      arrived ? stamp_consume(gpu, scratch, move.bytes, stamp, exchange->wrong)
                              : pattern_take_count(gpu, exchange->wrong));
    return reply;
}

json_t *exchange_verify(PeerExchange *exchange, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    Place inbox = place_in(&exchange->own, REGION_INBOX);
    bool staged = member_is_true(arguments, "staged");
    size_t bytes = exchange_size(arguments, "bytes",
                                 staged ? exchange->host_bytes : region_bytes(&exchange->own));
    void *staging = exchange->own.staging.space.data;
    if (staged)
        gpu_write(gpu, inbox.buffer, inbox.offset, staging, bytes);
    Stamp stamp = stamp_of(member_int(arguments, "sender", NO_DEVICE));
    json_t *reply = json_object();
    member_set_number(reply, "wrong", stamp_consume(gpu, inbox, bytes, stamp, exchange->wrong));
    if (staged)
        gpu_read(gpu, staging, inbox.buffer, inbox.offset, bytes);
    return reply;
}
