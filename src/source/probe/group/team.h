/* The GPUs that take part in a group probe, with their buffers made. */
#pragma once

#include "hardware/links/graph.h"
#include "model/peer_names.h"
#include "source/probe/group.h"
#include "source/probe/peer/protocol.h"

typedef struct {
    Seat *seat;
    int index;
    size_t position; /* among those invited, as in each "reaches" */
    json_t *offer;   /* its reply to "prepare" */
} Member;

typedef struct {
    Session *session;
    Effort effort;
    const char *step; /* the probe's name */
    Graph *graph;
    LIST(Member *) members;
    Indices devices;
    size_t bytes, mailbox_bytes; /* of the smallest member's buffers */
    /* Two members take turns on one card. Its timer misses the other's turns, so their figures are
     * taken by the host's clock. */
    bool take_turns;
} Team;

/* The open GPUs that nobody else is using. `with_peers` keeps to those that can share memory. Each
 * GPU left out gets an incident that says why. Fewer than two leave the team empty. */
Team team_gather(Session *session, Effort effort, const char *step, bool with_peers);
void team_dismiss(Team *team);
#define AUTO_TEAM __attribute__((cleanup(team_dismiss)))

Member *team_member(const Team *team, int index);
/* False once its worker has hung or died. */
bool member_present(const Member *member);
/* Whether each can map the other's memory. */
bool members_have_access(const Member *a, const Member *b);
bool members_share_card(const Member *a, const Member *b);

/* Takes over `arguments`. A reply is NULL after an incident. */
void team_send(const Team *team, const Member *member, const char *action, json_t *arguments);
json_t *team_receive(const Team *team, const Member *member);
/* A time by which `count` workers can have their requests. */
double team_start_time(size_t count);

/* `member` is to map the GPU memory of `peer`, or with `staged` its mailbox. */
typedef struct {
    const Member *member, *peer;
    bool staged;
    bool made;
} Mapping;
typedef LIST(Mapping) Mappings;
/* The members named let go of what they had mapped before. True if all mappings were made. */
bool team_map(const Team *team, Mappings *mappings);

/* Records a failed verification, unless the report has the same sentence already. */
void team_wrong_data(const Team *team, int device, const char *format, ...) PRINTF_LIKE(3);
