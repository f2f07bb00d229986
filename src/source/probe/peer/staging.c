#include "source/probe/peer/staging.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/shm.h>

struct Barrier {
    _Atomic uint64_t tickets[REPORT_MAX_DEVICES];
};

/* The space starts on a page boundary whatever the page size. */
#define BARRIER_BYTES ((size_t)64 << 10)
_Static_assert(sizeof(struct Barrier) <= BARRIER_BYTES, "the barrier must end before the space");

static StagingMemory refused(Trouble *trouble)
{
    trouble_set(trouble, INCIDENT_UNAVAILABLE, "Check the limits that `ipcs -l` shows.",
                "The workers could not share host memory: %s.", strerror(errno));
    return (StagingMemory){0};
}

StagingMemory staging_attach(int id, Trouble *trouble)
{
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) != 0)
        return refused(trouble);
    char *start = shmat(id, NULL, 0);
    if ((intptr_t)start == -1)
        return refused(trouble);
    return (StagingMemory){id,
                           (struct Barrier *)start,
                           {start + BARRIER_BYTES, segment.shm_segsz - BARRIER_BYTES, {0}}};
}

StagingMemory staging_create(size_t bytes, Trouble *trouble)
{
    int id = shmget(IPC_PRIVATE, BARRIER_BYTES + bytes, IPC_CREAT | 0600);
    if (id < 0)
        return refused(trouble);
    StagingMemory staging = staging_attach(id, trouble);
    /* Linux still lets others attach, and frees it with its last user even if that is killed. */
    if (shmctl(id, IPC_RMID, NULL) != 0)
        refused(trouble);
    return staging;
}

void staging_pin(StagingMemory *staging, Gpu *gpu)
{
    Pinned *space = &staging->space;
    if (!space->mapped.bytes)
        space->mapped = gpu_register_host(gpu, space->data, space->bytes);
}

void staging_detach(StagingMemory *staging, Gpu *gpu)
{
    gpu_unregister_host(gpu, staging->space);
    if (staging->barrier && shmdt(staging->barrier) != 0)
        refused(&gpu->trouble);
    *staging = (StagingMemory){0};
}

bool staging_barrier(const StagingMemory *staging, size_t rank, size_t count, uint64_t ticket,
                     double seconds)
{
    _Atomic uint64_t *tickets = staging->barrier->tickets;
    atomic_store(&tickets[rank], ticket);
    double deadline = clock_seconds() + seconds;
    for (size_t other = 0; other < count; other++)
        while (atomic_load(&tickets[other]) < ticket) {
            if (clock_seconds() > deadline)
                return false;
            sched_yield();
        }
    return true;
}
