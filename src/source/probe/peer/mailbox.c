#include "source/probe/peer/mailbox.h"

#include "device/cuda_api.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/shm.h>

struct Board {
    _Atomic uint64_t tickets[REPORT_MAX_DEVICES];
};

/* The space starts on a page boundary whatever the page size. */
#define BOARD_BYTES ((size_t)64 << 10)
_Static_assert(sizeof(struct Board) <= BOARD_BYTES, "the board must end before the space");

enum { REGISTER_DEVICE_MAP = 2 };

bool sharing_check(Gpu *gpu, unsigned result, const char *doing)
{
    Trouble refusal = {0};
    if (cuda_check(&refusal, result, doing))
        return true;
    return trouble_set(&gpu->trouble,
                       refusal.kind == INCIDENT_DRIVER ? INCIDENT_UNAVAILABLE : refusal.kind, NULL,
                       "%s", refusal.error.message);
}

static Mailbox refused(Trouble *trouble)
{
    trouble_set(trouble, INCIDENT_UNAVAILABLE, "Check the limits that `ipcs -l` shows.",
                "The workers could not share host memory: %s.", strerror(errno));
    return (Mailbox){0};
}

Mailbox mailbox_attach(int id, Trouble *trouble)
{
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) != 0)
        return refused(trouble);
    char *start = shmat(id, NULL, 0);
    if ((intptr_t)start == -1)
        return refused(trouble);
    return (Mailbox){
        id, (struct Board *)start, {start + BOARD_BYTES, segment.shm_segsz - BOARD_BYTES, {0}}};
}

Mailbox mailbox_create(size_t bytes, Trouble *trouble)
{
    int id = shmget(IPC_PRIVATE, BOARD_BYTES + bytes, IPC_CREAT | 0600);
    if (id < 0)
        return refused(trouble);
    Mailbox mailbox = mailbox_attach(id, trouble);
    /* Linux still lets others attach, and frees it with its last user even if that is killed. */
    if (shmctl(id, IPC_RMID, NULL) != 0)
        refused(trouble);
    return mailbox;
}

void mailbox_pin(Mailbox *mailbox, Gpu *gpu)
{
    Pinned *space = &mailbox->space;
    if (!gpu_ok(gpu) || space->mapped.bytes)
        return;
    CUdeviceptr address = 0;
    if (sharing_check(gpu, cuda.host_register(space->data, space->bytes, REGISTER_DEVICE_MAP),
                      "pin shared host memory")) {
        cuda_check(&gpu->trouble, cuda.host_pointer(&address, space->data, 0),
                   "map shared host memory");
        space->mapped = (Buffer){address, space->bytes};
    }
}

void mailbox_detach(Mailbox *mailbox, Gpu *gpu)
{
    if (mailbox->space.mapped.bytes)
        cuda_check(&gpu->trouble, cuda.host_unregister(mailbox->space.data),
                   "unpin shared host memory");
    if (mailbox->board && shmdt(mailbox->board) != 0)
        refused(&gpu->trouble);
    *mailbox = (Mailbox){0};
}

bool mailbox_meet(const Mailbox *mailbox, size_t rank, size_t count, uint64_t ticket,
                  double seconds)
{
    _Atomic uint64_t *tickets = mailbox->board->tickets;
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
