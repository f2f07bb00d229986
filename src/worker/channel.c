#include "worker/channel.h"

#include "worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Bounds the wait after a signal that arrives just before poll(). */
#define LONGEST_POLL_MS 100

/* What is ready counts even after the deadline or an interruption. */
static ChannelStatus wait_for(int socket, short events, double deadline)
{
    for (;;) {
        bool interrupted = workers_interrupted();
        double left_ms = interrupted ? 0 : ceil((deadline - clock_seconds()) * 1000);
        struct pollfd watched = {.fd = socket, .events = events};
        int ready = poll(&watched, 1, (int)fmax(0, fmin(left_ms, LONGEST_POLL_MS)));
        if (ready > 0)
            return CHANNEL_OK;
        if (ready < 0 && errno != EINTR)
            return CHANNEL_CLOSED;
        if (left_ms <= 0)
            return interrupted ? CHANNEL_INTERRUPTED : CHANNEL_LATE;
    }
}

bool channel_has_room(int socket)
{
    return wait_for(socket, POLLOUT, -INFINITY) == CHANNEL_OK;
}

static bool should_retry(ssize_t result)
{
    return result < 0 && (errno == EINTR || errno == EAGAIN);
}

ChannelStatus channel_send(int socket, const json_t *message, double deadline)
{
    if (workers_interrupted())
        return CHANNEL_INTERRUPTED;
    AUTO_FREE char *body = alloc_checked(json_dumps(message, JSON_COMPACT));
    AUTO_FREE char *line = text_format("%s\n", body);
    for (size_t sent = 0, length = strlen(line); sent < length;) {
        ChannelStatus status = wait_for(socket, POLLOUT, deadline);
        if (status != CHANNEL_OK)
            return status;
        ssize_t count = send(socket, line + sent, length - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count > 0)
            sent += (size_t)count;
        else if (!should_retry(count))
            return CHANNEL_CLOSED;
    }
    return CHANNEL_OK;
}

/* Leaves whatever follows the line end in the socket. */
static ssize_t receive_within_line(int socket, char *block, size_t size)
{
    ssize_t count = recv(socket, block, size, MSG_DONTWAIT | MSG_PEEK);
    if (count <= 0)
        return count;
    const char *end = memchr(block, '\n', (size_t)count);
    return recv(socket, block, (size_t)(end ? end - block + 1 : count), MSG_DONTWAIT);
}

ChannelStatus channel_receive(int socket, Text *line, json_t **message, double deadline)
{
    while (line->length == 0 || line->data[line->length - 1] != '\n') {
        ChannelStatus status = wait_for(socket, POLLIN, deadline);
        if (status != CHANNEL_OK)
            return status;
        char block[65536];
        ssize_t count = receive_within_line(socket, block, sizeof block);
        if (count > 0)
            text_add_bytes(line, block, (size_t)count);
        else if (!should_retry(count))
            return CHANNEL_CLOSED;
    }
    *message = json_loadb(line->data, line->length, 0, NULL);
    text_clear(line);
    return *message ? CHANNEL_OK : CHANNEL_CLOSED;
}

json_t *trouble_to_json(const Trouble *trouble)
{
    json_t *json = json_object();
    member_set_number(json, "kind", trouble->kind);
    member_set_text(json, "message", trouble->error.message);
    member_set_text(json, "advice", trouble->advice);
    return json;
}

void trouble_from_json(Trouble *trouble, const json_t *json)
{
    const char *message = member_text(json, "message");
    trouble_set(trouble, (IncidentKind)member_int(json, "kind", INCIDENT_CRASH),
                member_text(json, "advice"), "%s",
                message ? message : "The worker gave no answer.");
}
