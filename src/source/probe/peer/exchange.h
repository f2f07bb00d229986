/* A worker's side of the probes between GPUs: its buffers, and those of the peers that it has
 * mapped. protocol.h describes the actions. */
#pragma once

#include "source/probe/peer/protocol.h"
#include "source/probe/peer/staging.h"
#include "worker/serve.h"

/* Each GPU has one allocation, made of these equal parts. */
typedef enum {
    REGION_SOURCE,  /* holds the owner's stamp */
    REGION_INBOX,   /* others write here */
    REGION_SCRATCH, /* the owner's alone */
    REGION_COUNT
} Region;

typedef struct {
    int index;
    Buffer arena;
    StagingMemory staging;
} PeerMemory;

typedef struct {
    Gpu *gpu;
    PeerMemory own;
    LIST(PeerMemory) peers;
    Buffer wrong;  /* where kernels count wrong words */
    Buffer owners; /* whom a gather reads */
    Pinned pinned; /* the own stamp in host memory, once an upload has needed it */
    size_t host_bytes;
} PeerExchange;

typedef json_t *PeerAction(PeerExchange *exchange, const json_t *arguments);
json_t *exchange_prepare(PeerExchange *exchange, const WorkerState *worker,
                         const json_t *arguments);
PeerAction exchange_link, exchange_release, exchange_move, exchange_verify, exchange_gather,
    exchange_reduce;

/* A peer that has been linked. If there is none, the Gpu is in trouble and the memory empty. */
const PeerMemory *exchange_peer(PeerExchange *exchange, int index);
/* The argument as a size: at most `most`, and a multiple of PEER_GRAIN. */
size_t exchange_size(const json_t *arguments, const char *name, size_t most);
/* Returns at the "start" time of the arguments, to within microseconds. */
void exchange_await_start(const json_t *arguments);

static inline size_t region_bytes(const PeerMemory *memory)
{
    return memory->arena.bytes / REGION_COUNT;
}
