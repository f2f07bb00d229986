#include "source/probe/peer/exchange.h"
#include "source/requests.h"

static const struct {
    const char *name;
    PeerAction *act;
} actions[] = {
    {"link", exchange_link},     {"move", exchange_move},     {"verify", exchange_verify},
    {"gather", exchange_gather}, {"reduce", exchange_reduce}, {"release", exchange_release},
};

json_t *serve_peer(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    /* A worker has one GPU, and its buffers last from "prepare" to "release". */
    static PeerExchange exchange;
    const char *action = member_text(arguments, "action");
    if (worker->gpu && text_equal(action, "prepare"))
        return exchange_prepare(&exchange, worker, arguments);
    if (!exchange.gpu && text_equal(action, "release"))
        return NULL;
    for (size_t i = 0; exchange.gpu && i < COUNT_OF(actions); i++)
        if (text_equal(actions[i].name, action))
            return actions[i].act(&exchange, arguments);
    trouble_set(trouble, INCIDENT_UNAVAILABLE, NULL, "The worker is not prepared for the request.");
    return NULL;
}
