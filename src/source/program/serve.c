/* The worker's side of watching: one reading of every card. It never creates a context. */
#include "device/sensors.h"
#include "source/requests.h"

json_t *serve_watch(__attribute__((unused)) WorkerState *worker,
                    __attribute__((unused)) const json_t *arguments, Trouble *trouble)
{
    json_t *cards = sensors_read_cards(trouble);
    return cards ? json_pack("{so}", "cards", cards) : NULL;
}
