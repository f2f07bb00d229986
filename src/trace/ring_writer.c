#include "trace/ring_writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Once the watcher has gone anyone can take its socket's name, so the owner is checked. */
static bool reach_watcher(int channel, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length + 1 > sizeof address.sun_path)
        return false;
    memcpy(address.sun_path + 1, name, length); /* NOLINT: an abstract name has no terminator */
    struct ucred owner;
    return connect(channel, (struct sockaddr *)&address,
                   offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
           getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner}) == 0 &&
           owner.uid == geteuid();
}

static bool hand_over(int channel, int memory)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof memory)];
    } control = {.space = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof memory), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &memory, sizeof memory);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return sendmsg(channel, &message, MSG_NOSIGNAL) == 1;
}

static TraceRing *share_ring(int channel)
{
    /* Growing past `ulimit -f` would raise SIGXFSZ, even in memory. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < sizeof(TraceRing))
        return NULL;
    int memory = memfd_create("gpuwhy-trace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return NULL;
    TraceRing *ring = MAP_FAILED;
    if (ftruncate(memory, sizeof *ring) == 0 && fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (ring != MAP_FAILED) {
        ring->layout = RING_LAYOUT;
        if (!hand_over(channel, memory)) {
            munmap(ring, sizeof *ring);
            ring = MAP_FAILED;
        }
    }
    close(memory);
    return ring == MAP_FAILED ? NULL : ring;
}

TraceRing *ring_open(void)
{
    const char *name = getenv(TRACE_SOCKET_VARIABLE);
    int channel = name ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    if (channel < 0)
        return NULL;
    TraceRing *ring = reach_watcher(channel, name) ? share_ring(channel) : NULL;
    close(channel);
    return ring;
}

bool ring_write(TraceRing *ring, RingEvent event, const void *text, size_t text_bytes)
{
    event.text_bytes = (uint16_t)text_bytes;
    uint64_t position = ring->written, end = position + sizeof event + event.text_bytes;
    if (end - ring->taken > RING_BYTES)
        return false;
    ring_put(ring, position, &event, sizeof event);
    if (text_bytes)
        ring_put(ring, position + sizeof event, text, event.text_bytes);
    atomic_store_explicit(&ring->written, end, memory_order_release);
    return true;
}
