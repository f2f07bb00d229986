/* The ranks, from rank 0's side. Work goes in steps: some ranks get an order, and each of them
 * replies by the deadline or is lost. A lost rank gets no further orders and stalls nobody. */
#pragma once

#include "model/report.h"
#include "mpi/orders.h"
#include "mpi/watchdog.h"

typedef struct {
    char *host;   /* unique to its server; NULL if it never said */
    int first;    /* the lowest rank on its server, which checks it */
    int server;   /* of a first rank: its server's number, in the order of the ranks */
    int local;    /* its number among that server's ranks */
    Indices gpus; /* of a first rank: the CUDA ordinals that are fit to hold buffers */
    bool lost;
    json_t *order; /* for the coming step */
} Member;

typedef struct {
    Member *members;
    int size, server_count;
    json_t *section; /* the report's "network" */
    double exchange_seconds;
    bool disturbed; /* a transfer may still be pending, so MPI cannot be ended in good order */
    /* Called with the team if rank 0 itself gets stuck in `step`. */
    Rescue *rescue;
    const char *step;
    int serial;
} Team;

typedef void ReplyHandler(Team *team, int rank, const json_t *reply, void *context);

/* Learns which server each rank is on. */
void team_assemble(Team *team, Report *report);
void team_clear(Team *team);

/* The rank's order for the coming step, for the caller to complete. */
json_t *team_order(Team *team, int rank, const char *name);
/* Sends the orders, carries out rank 0's, and hands over the replies as they come. Returns the
 * ranks that gave none. */
Indices team_try_step(Team *team, const char *step, double seconds, ReplyHandler *handle,
                      void *context);
/* The same, after which those ranks are lost. */
void team_step(Team *team, const char *step, double seconds, ReplyHandler *handle, void *context);
void team_lose(Team *team, int rank);
