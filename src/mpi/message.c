#include "mpi/message.h"

#include "worker/worker.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TAG 1
#define NAP_MICROSECONDS 500
/* For the rest of a message that has begun to arrive. */
#define ARRIVAL_SECONDS 10.0

typedef struct {
    MPI_Request request;
    char *text;
} Outgoing;

static LIST(Outgoing) outgoing;

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test */
void message_send(int rank, const json_t *message)
{
    Outgoing letter = {.text = alloc_checked(json_dumps(message, JSON_COMPACT))};
    /* A message that cannot be sent shows as a missing reply. */
    if (MPI_Isend(letter.text, (int)strlen(letter.text), MPI_CHAR, rank, TAG, MPI_COMM_WORLD,
                  &letter.request) == MPI_SUCCESS)
        LIST_ADD(outgoing, letter);
    else
        free(letter.text);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool has_ended(MPI_Request *request)
{
    int done = 0;
    return MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done;
}

size_t message_progress(void)
{
    size_t kept = 0;
    FOR_EACH(letter, outgoing)
        if (has_ended(&letter.request))
            free(letter.text);
        else
            outgoing.items[kept++] = letter;
    outgoing.count = kept;
    return kept;
}

void message_flush(double deadline)
{
    while (message_progress() > 0 && clock_seconds() < deadline)
        usleep(NAP_MICROSECONDS);
}

static json_t *take(MPI_Message *message, const MPI_Status *status)
{
    int length = 0;
    if (MPI_Get_count(status, MPI_CHAR, &length) != MPI_SUCCESS || length < 0)
        return NULL;
    char *text = alloc_zeroed((size_t)length, 1);
    MPI_Request request;
    if (MPI_Imrecv(text, length, MPI_CHAR, message, &request) != MPI_SUCCESS) {
        free(text);
        return NULL;
    }
    for (double deadline = clock_seconds() + ARRIVAL_SECONDS; !has_ended(&request);)
        if (clock_seconds() > deadline)
            return NULL; /* MPI may yet write to the buffer, so it is not freed */
    json_t *json = json_loadb(text, (size_t)length, 0, NULL);
    free(text);
    return json;
}

/* Some libraries look at the network only after they have answered a probe. */
static bool probe_twice(MPI_Message *message, MPI_Status *status)
{
    int found = 0;
    for (int attempt = 0; attempt < 2 && !found; attempt++)
        if (MPI_Improbe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, message, status) !=
            MPI_SUCCESS)
            return false;
    return found;
}

json_t *message_receive(int *rank, double deadline)
{
    while (!workers_interrupted()) {
        MPI_Message message;
        MPI_Status status;
        json_t *json = probe_twice(&message, &status) ? take(&message, &status) : NULL;
        if (json) {
            *rank = status.MPI_SOURCE;
            return json;
        }
        if (clock_seconds() > deadline)
            break;
        message_progress();
        usleep(NAP_MICROSECONDS);
    }
    return NULL;
}
