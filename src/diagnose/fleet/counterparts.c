/* Finding a GPU's past in a baseline. */
#include "diagnose/fleet/change.h"

const BaselineGpu *gpu_with_index(const Baseline *side, int index)
{
    for (size_t i = 0; index != NO_DEVICE && i < side->gpus.count; i++)
        if (side->gpus.items[i].index == index)
            return &side->gpus.items[i];
    return NULL;
}

/* Indices shift when a card is missing, but bus ids mean nothing between machines. */
const BaselineGpu *gpu_in_slot(const BaselineChange *change, const Baseline *side,
                               const BaselineGpu *gpu)
{
    const BaselineGpu *by_index = gpu_with_index(side, gpu->index);
    if (!gpu->bus_id || !change->before->same_machine ||
        (by_index && (!by_index->bus_id || text_equal(by_index->bus_id, gpu->bus_id))))
        return by_index;
    for (size_t i = 0; i < side->gpus.count; i++)
        if (text_equal(side->gpus.items[i].bus_id, gpu->bus_id))
            return &side->gpus.items[i];
    return NULL;
}

bool same_model(const BaselineGpu *a, const BaselineGpu *b)
{
    return a && b && text_equal(a->name, b->name) && text_equal(a->variant, b->variant);
}

const BaselineGpu *counterpart_of(const BaselineChange *change, const BaselineGpu *gpu)
{
    const BaselineGpu *earlier = change->before->gpus.items;
    size_t count = change->before->gpus.count;
    for (size_t i = 0; i < count; i++)
        if (earlier[i].index_now == gpu->index)
            return &earlier[i];
    const BaselineGpu *in_slot = gpu_in_slot(change, change->before, gpu);
    if (same_model(in_slot, gpu))
        return in_slot;
    for (size_t i = 0; i < count; i++)
        if (same_model(&earlier[i], gpu))
            return &earlier[i];
    return in_slot ? in_slot : earlier;
}
