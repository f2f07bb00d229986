#include "source/stacks/memory.h"

#include <errno.h>
#include <sys/uio.h>

static size_t read_process(Memory *memory, const MemoryRange *ranges, size_t count)
{
    struct iovec here[MOST_RANGES], there[MOST_RANGES];
    if (count == 0)
        return 0;
    here[0] = there[0] = (struct iovec){0}; /* GCC 12 does not see that the loop sets them */
    for (size_t i = 0; i < count; i++) {
        here[i] = (struct iovec){ranges[i].into, ranges[i].size};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
        there[i] = (struct iovec){(void *)(uintptr_t)ranges[i].address, ranges[i].size};
    }
    ssize_t got = process_vm_readv(memory->pid, here, count, there, count, 0);
    bool refused = got < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS);
    memory->refusal = refused ? errno : 0;
    size_t whole = 0;
    while (whole < count && (got -= (ssize_t)ranges[whole].size) >= 0)
        whole++;
    return whole;
}

Memory memory_of_process(pid_t pid)
{
    return (Memory){.read = read_process, .pid = pid};
}
