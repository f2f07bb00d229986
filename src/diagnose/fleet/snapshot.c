/* Finding a GPU's past in a baseline. */
#include "diagnose/fleet/rules.h"

const json_t *snapshot_gpu(const json_t *snapshot, const char *index_key, int index)
{
    const json_t *gpus = json_object_get(snapshot, "gpus");
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++)
        if (member_number(json_array_get(gpus, i), index_key) == index)
            return json_array_get(gpus, i);
    return NULL;
}

/* Indices shift when a card is missing, but bus ids mean nothing between machines. */
const json_t *snapshot_gpu_in_slot(const Change *change, const json_t *snapshot, const json_t *gpu)
{
    const char *bus_id = member_text(gpu, "bus_id");
    const json_t *by_index = snapshot_gpu(snapshot, "index", member_int(gpu, "index", -1));
    if (!bus_id || !member_is_true(change->before, "same_machine") ||
        (by_index && !member_known(by_index, "bus_id")) ||
        text_equal(member_text(by_index, "bus_id"), bus_id))
        return by_index;
    const json_t *gpus = json_object_get(snapshot, "gpus");
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++)
        if (text_equal(member_text(json_array_get(gpus, i), "bus_id"), bus_id))
            return json_array_get(gpus, i);
    return NULL;
}

bool snapshot_same_model(const json_t *a, const json_t *b)
{
    return text_equal(member_text(a, "name"), member_text(b, "name")) &&
           text_equal(member_text(a, "variant"), member_text(b, "variant"));
}

const json_t *counterpart_of(const Change *change, const json_t *gpu)
{
    const json_t *own = snapshot_gpu(change->before, "index_now", member_int(gpu, "index", -1));
    if (own)
        return own;
    const json_t *in_slot = snapshot_gpu_in_slot(change, change->before, gpu);
    if (snapshot_same_model(in_slot, gpu))
        return in_slot;
    const json_t *gpus = json_object_get(change->before, "gpus");
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++)
        if (snapshot_same_model(json_array_get(gpus, i), gpu))
            return json_array_get(gpus, i);
    return in_slot ? in_slot : json_array_get(gpus, 0);
}

FigureReading snapshot_reading(const json_t *gpu, size_t figure)
{
    const json_t *reading = json_object_get(json_object_get(gpu, "figures"),
                                            figure_catalog[fleet_figures[figure].id].id);
    double value = member_number(reading, "value");
    return (FigureReading){value > 0 ? value : NAN, member_number(reading, "spread"),
                           member_number(reading, "limit")};
}
