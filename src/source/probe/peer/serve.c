#include "source/probe/peer/exchange.h"

static const struct {
    const char *name;
    Action *act;
} actions[] = {
    {"link", exchange_link},     {"move", exchange_move},     {"verify", exchange_verify},
    {"gather", exchange_gather}, {"reduce", exchange_reduce}, {"release", exchange_release},
};

json_t *serve_peer(Station *station, const json_t *arguments, Trouble *trouble)
{
    /* A worker has one GPU, and its buffers last from "prepare" to "release". */
    static Exchange exchange;
    const char *action = member_text(arguments, "action");
    if (station->gpu && text_equal(action, "prepare"))
        return exchange_prepare(&exchange, station, arguments);
    if (!exchange.gpu && text_equal(action, "release"))
        return NULL;
    for (size_t i = 0; exchange.gpu && i < COUNT_OF(actions); i++)
        if (text_equal(actions[i].name, action))
            return actions[i].act(&exchange, arguments);
    trouble_set(trouble, INCIDENT_UNAVAILABLE, NULL, "The worker is not prepared for the request.");
    return NULL;
}
