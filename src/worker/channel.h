/* JSON messages over a socket, one to a line.
 *
 * The parent sends {request, arguments}. The worker sends any number of {partial}, each a report of
 * all that the request has found so far, and then {body} or {trouble}. */
#pragma once

#include "device/trouble.h"

/* A worker is this executable, started with this one argument and its socket on this descriptor. */
#define WORKER_ARGUMENT "--internal-worker"
#define WORKER_SOCKET 3

typedef enum { CHANNEL_OK, CHANNEL_CLOSED, CHANNEL_LATE, CHANNEL_INTERRUPTED } ChannelStatus;

/* Deadlines are by clock_seconds(), or INFINITY. */
ChannelStatus channel_send(int socket, const json_t *message, double deadline);
/* `line` keeps an unfinished message for the next call. */
ChannelStatus channel_receive(int socket, Text *line, json_t **message, double deadline);
/* Whether the other side has read enough that a short message can be sent without waiting. */
bool channel_has_room(int socket);

json_t *trouble_to_json(const Trouble *trouble);
void trouble_from_json(Trouble *trouble, const json_t *json);
