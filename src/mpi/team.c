#include "mpi/team.h"

#include "model/sections/network.h"
#include "mpi/message.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* For an order to arrive, and a reply to come back after the exchange's own deadline. */
#define LEAST_GRACE_SECONDS 2.0
#define GRACE_SHARE 0.1
/* For what rank 0 does between steps: saving every server's report, or judging them. */
#define PAUSE_SECONDS 60.0
#define PAUSE_SECONDS_PER_RANK 0.1

json_t *team_order(Team *team, int rank, const char *name)
{
    json_t *order = team->members[rank].order = json_object();
    member_set_text(order, "order", name);
    return order;
}

void team_lose(Team *team, int rank)
{
    team->members[rank].lost = team->disturbed = true;
    member_set_text(json_array_get(json_object_get(team->section, NETWORK_RANKS), (size_t)rank),
                    RANK_LOST_IN, team->step);
}

/* Idle ranks are told too, so that silence always means that rank 0 is gone. */
static size_t send_orders(Team *team, double seconds, double patience)
{
    json_auto_t *wait = json_object();
    member_set_text(wait, "order", ORDER_WAIT);
    size_t expected = 0;
    for (int rank = 0; rank < team->size; rank++) {
        const Member *member = &team->members[rank];
        json_t *order = member->order ? member->order : wait;
        member_set_number(order, "serial", team->serial);
        member_set_number(order, "seconds", seconds);
        member_set_number(order, "patience", patience);
        expected += member->order != NULL;
        if (rank > 0 && !member->lost)
            message_send(rank, order);
    }
    return expected;
}

static void close_order(Member *member)
{
    json_decref(member->order);
    member->order = NULL;
}

Indices team_try_step(Team *team, const char *step, double seconds, ReplyHandler *handle,
                      void *context)
{
    team->step = step;
    team->serial++;
    double grace = fmax(LEAST_GRACE_SECONDS, GRACE_SHARE * seconds);
    double deadline = clock_seconds() + seconds + grace;
    size_t expected = send_orders(
        team, seconds, seconds + 2 * grace + PAUSE_SECONDS + PAUSE_SECONDS_PER_RANK * team->size);
    if (team->members[0].order) {
        watchdog_arm(seconds + grace, team->rescue, team);
        json_auto_t *reply = order_carry_out(team->members[0].order);
        watchdog_disarm();
        handle(team, 0, reply, context);
        close_order(&team->members[0]);
        expected--;
    }
    int rank = 0;
    for (json_t *reply; expected > 0 && (reply = message_receive(&rank, deadline));) {
        if (team->members[rank].order && member_int(reply, "serial", 0) == team->serial) {
            handle(team, rank, reply, context);
            close_order(&team->members[rank]);
            expected--;
            /* Time spent on one reply must not be held against the next. */
            deadline = fmax(deadline, clock_seconds() + LEAST_GRACE_SECONDS);
        }
        json_decref(reply);
    }

    Indices silent = {0};
    for (rank = 0; rank < team->size; rank++)
        if (team->members[rank].order) {
            LIST_ADD(silent, rank);
            close_order(&team->members[rank]);
            team->disturbed = true;
        }
    return silent;
}

void team_step(Team *team, const char *step, double seconds, ReplyHandler *handle, void *context)
{
    AUTO_INDICES Indices silent = team_try_step(team, step, seconds, handle, context);
    FOR_EACH(rank, silent)
        team_lose(team, rank);
}

static void keep_hello(Team *team, int rank, const json_t *reply, void *hellos)
{
    (void)team;
    json_array_set(hellos, (size_t)rank, (json_t *)reply);
}

typedef struct {
    json_t *latest; /* server -> the last of its ranks so far */
    json_t *uses;   /* name -> how many servers have it */
} Roll;

static void enrol(Team *team, int rank, const json_t *hello, Roll *roll)
{
    const char *name = member_text(hello, "host_name"), *boot = member_text(hello, "boot_id");
    name = name && *name ? name : "unnamed";
    AUTO_FREE char *server = text_format("%s %s", name, boot ? boot : "");
    Member *member = &team->members[rank];
    int previous = member_int(roll->latest, server, -1);
    member_set_number(roll->latest, server, rank);
    if (previous >= 0) {
        member->first = team->members[previous].first;
        member->local = team->members[previous].local + 1;
        member->host = text_copy(team->members[previous].host);
        return;
    }
    int use = member_int(roll->uses, name, 0) + 1;
    member_set_number(roll->uses, name, use);
    member->first = rank;
    member->host = use > 1 ? text_format("%s#%d", name, use) : text_copy(name);
    member->server = team->server_count++;
}

/* Its name and version; what follows may name the user and host that built it. */
static void name_library(json_t *section)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    if (MPI_Get_library_version(version, &length) != MPI_SUCCESS)
        return;
    version[strcspn(version, ",\n")] = '\0';
    member_set_text(section, NETWORK_LIBRARY, version);
}

void team_assemble(Team *team, Report *report)
{
    team->section = report_section(report, SECTION_NETWORK);
    team->members = alloc_zeroed((size_t)team->size, sizeof *team->members);
    name_library(team->section);
    json_auto_t *hellos = json_array();
    for (int rank = 0; rank < team->size; rank++) {
        team->members[rank].first = -1;
        member_append(team->section, NETWORK_RANKS, json_object());
        json_array_append_new(hellos, json_null());
        team_order(team, rank, ORDER_HELLO);
    }
    team_step(team, "the roll call", team->exchange_seconds, keep_hello, hellos);

    Roll roll = {json_object(), json_object()};
    for (int rank = 0; rank < team->size; rank++) {
        if (!team->members[rank].lost)
            enrol(team, rank, json_array_get(hellos, (size_t)rank), &roll);
        member_set_text(json_array_get(json_object_get(team->section, NETWORK_RANKS), (size_t)rank),
                        RANK_HOST_NAME, team->members[rank].host);
    }
    json_decref(roll.latest);
    json_decref(roll.uses);
}

void team_clear(Team *team)
{
    for (int rank = 0; team->members && rank < team->size; rank++) {
        free(team->members[rank].host);
        indices_clear(&team->members[rank].gpus);
    }
    free(team->members);
    team->members = NULL;
}
