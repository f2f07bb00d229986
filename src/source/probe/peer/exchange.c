/* Making, sharing and releasing the buffers. */
#include "source/probe/peer/exchange.h"

#include "source/probe/peer/stamp.h"

#include <stdlib.h>
#include <unistd.h>

#define SMALLEST_BYTES (4 * MIB)
/* A sleep can end this much too late, so the rest of a wait is spent awake. */
#define WAKE_SECONDS 1e-3

size_t exchange_size(const json_t *arguments, const char *name, size_t most)
{
    double bytes = fmax(fmin(member_number(arguments, name), most), 0);
    return (size_t)bytes / PEER_GRAIN * PEER_GRAIN;
}

void exchange_await_start(const json_t *arguments)
{
    double start = member_number(arguments, "start");
    for (double left; (left = start - clock_seconds()) > 0;)
        if (left > WAKE_SECONDS)
            usleep((useconds_t)((fmin(left, 0.5) - WAKE_SECONDS) * 1e6));
}

const PeerMemory *exchange_peer(PeerExchange *exchange, int index)
{
    for (size_t i = 0; i < exchange->peers.count; i++)
        if (exchange->peers.items[i].index == index)
            return &exchange->peers.items[i];
    static const PeerMemory nobody;
    trouble_set(&exchange->gpu->trouble, INCIDENT_UNAVAILABLE, NULL,
                "The memory of GPU %d is not mapped.", index);
    return &nobody;
}

static size_t halved_to_fit(size_t bytes, double room)
{
    while (bytes > room)
        bytes /= 2;
    return bytes;
}

static json_t *export_arena(Gpu *gpu, Buffer arena)
{
    IpcHandle handle = gpu_ipc_export(gpu, arena);
    json_t *bytes = json_array();
    for (size_t i = 0; i < sizeof handle.bytes; i++)
        json_array_append_new(bytes, json_integer(handle.bytes[i]));
    return bytes;
}

static Buffer import_arena(Gpu *gpu, const json_t *peer)
{
    IpcHandle handle;
    const json_t *bytes = json_object_get(peer, "handle");
    for (size_t i = 0; i < sizeof handle.bytes; i++)
        handle.bytes[i] = (unsigned char)json_integer_value(json_array_get(bytes, i));
    return gpu_ipc_open(gpu, handle, REGION_COUNT * exchange_size(peer, "bytes", GIB));
}

static void offer_to_peers(PeerExchange *exchange, const json_t *ordinals, json_t *reply)
{
    Gpu *gpu = exchange->gpu;
    if (!gpu_can(gpu, PEER_CAPABILITIES))
        trouble_set(&gpu->trouble, INCIDENT_UNAVAILABLE, NULL,
                    "This driver cannot share GPU memory between processes.");
    if (!gpu_ok(gpu))
        return;
    member_set(reply, "handle", export_arena(gpu, exchange->own.arena));
    exchange->own.staging = staging_create(exchange->host_bytes, &gpu->trouble);
    member_set_number(reply, "staging", exchange->own.staging.id);
    for (size_t i = 0; i < json_array_size(ordinals); i++) {
        int ordinal = (int)json_integer_value(json_array_get(ordinals, i));
        member_append(reply, "reaches", json_boolean(gpu_reaches_peer(gpu, ordinal)));
    }
}

json_t *exchange_prepare(PeerExchange *exchange, const WorkerState *worker, const json_t *arguments)
{
    Gpu *gpu = worker->gpu;
    if (exchange->gpu)
        exchange_release(exchange, NULL);
    double room = fmin((double)worker->device_budget - MIB,
                       fact_number(gpu->facts, FACT_MAX_ALLOCATION_BYTES));
    size_t bytes =
        halved_to_fit(exchange_size(arguments, "bytes", GIB), fmax(room, 0) / REGION_COUNT);
    /* There is a staging and a pinned buffer of this size. */
    size_t host_bytes =
        halved_to_fit(exchange_size(arguments, "staging_bytes", bytes), worker->host_budget / 2.0);
    if (host_bytes < SMALLEST_BYTES) {
        trouble_set(&gpu->trouble, INCIDENT_UNAVAILABLE, NULL,
                    "Too little memory is free to measure traffic between GPUs.");
        return NULL;
    }
    *exchange = (PeerExchange){
        .gpu = gpu,
        .own = {.index = worker->report->devices.items[0]->index,
                .arena = gpu_allocate(gpu, REGION_COUNT * bytes)},
        .wrong = gpu_allocate(gpu, sizeof(uint32_t)),
        .owners = gpu_allocate(gpu, PEER_MAX_MAPPED * sizeof(GatherSource)),
        .host_bytes = host_bytes,
    };
    const PeerMemory *own = &exchange->own;
    stamp_fill(gpu, place_in(own, REGION_SOURCE), bytes, stamp_of(own->index));
    stamp_fill(gpu, place_in(own, REGION_INBOX), 2 * bytes, (Stamp){0});
    pattern_take_count(gpu, exchange->wrong);

    json_t *reply = json_object();
    member_set_number(reply, "bytes", bytes);
    member_set_number(reply, "staging_bytes", host_bytes);
    const json_t *ordinals = json_object_get(arguments, "ordinals");
    if (ordinals)
        offer_to_peers(exchange, ordinals, reply);
    return reply;
}

static void unlink_peers(PeerExchange *exchange)
{
    Gpu *gpu = exchange->gpu;
    FOR_EACH(peer, exchange->peers) {
        gpu_ipc_close(gpu, peer.arena);
        staging_detach(&peer.staging, gpu);
    }
    exchange->peers.count = 0;
}

json_t *exchange_link(PeerExchange *exchange, const json_t *arguments)
{
    Gpu *gpu = exchange->gpu;
    unlink_peers(exchange);
    const json_t *peers = json_object_get(arguments, "peers");
    for (size_t i = 0; i < json_array_size(peers) && gpu_ok(gpu); i++) {
        const json_t *peer = json_array_get(peers, i);
        PeerMemory memory = {.index = member_int(peer, "index", NO_DEVICE)};
        if (member_known(peer, "handle")) {
            memory.arena = import_arena(gpu, peer);
        } else {
            memory.staging = staging_attach(member_int(peer, "staging", -1), &gpu->trouble);
            staging_pin(&memory.staging, gpu);
        }
        LIST_ADD(exchange->peers, memory);
    }
    return NULL;
}

json_t *exchange_release(PeerExchange *exchange, const json_t *arguments)
{
    (void)arguments;
    unlink_peers(exchange);
    staging_detach(&exchange->own.staging, exchange->gpu);
    gpu_release_all(exchange->gpu);
    free(exchange->peers.items);
    *exchange = (PeerExchange){0};
    return NULL;
}
