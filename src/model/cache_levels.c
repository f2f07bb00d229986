#include "model/cache_levels.h"

#define KIB 1024.0
#define LARGEST_L1 (320 * KIB)
/* Without a stated size to go by, no cache is taken to hold this much. */
#define BEYOND_ANY_CACHE (512.0 * MIB)

static void name_level(CacheLevels *levels, size_t position, const char *name, FigureId key)
{
    if (cache_level(levels, key))
        return;
    levels->items[position].name = name;
    levels->items[position].key = key;
}

/* Some NVIDIA cards keep global loads out of L1, so the first plateau need not be L1. */
static void name_by_l2_size(CacheLevels *levels, double l2)
{
    for (size_t i = 0; i < levels->count; i++) {
        const Plateau *plateau = &levels->items[i].plateau;
        if (plateau->to > 1.5 * l2)
            name_level(levels, i, "DRAM", FIGURE_LATENCY_DRAM);
        else if (plateau->from <= LARGEST_L1 && plateau->to < l2 / 4)
            name_level(levels, i, "L1", FIGURE_LATENCY_L1);
        else if (plateau->to < l2 / 8)
            continue; /* a flat stretch between L1 and L2 is no level */
        else if (!cache_level(levels, FIGURE_LATENCY_L2))
            name_level(levels, i, "L2", FIGURE_LATENCY_L2);
        else if (plateau->from > l2 / 3)
            name_level(levels, i, "far L2", FIGURE_LATENCY_FAR_L2);
    }
}

/* Plateaus are named by position only if the first is an L1, and only on a latency curve: a
 * device's many L1s add up in bandwidth, and a kernel may be too slow to tell L1 from L2. */
static void name_by_order(CacheLevels *levels, const Facts *device, CurveDirection direction)
{
    /* NVIDIA's cards have no L3. */
    bool nvidia = fact_known(device, FACT_CC_MAJOR);
    const struct {
        const char *name;
        FigureId key;
    } names[] = {{"L1", FIGURE_LATENCY_L1},
                 {"L2", FIGURE_LATENCY_L2},
                 {nvidia ? "far L2" : "L3", nvidia ? FIGURE_LATENCY_FAR_L2 : FIGURE_LATENCY_L3}};
    double stated = fact_number(device, FACT_L2_BYTES);
    double beyond_caches =
        fact_is_true(device, FACT_IS_CPU) && stated > 0 ? 2 * stated : BEYOND_ANY_CACHE;
    const Plateau *first = &levels->items[0].plateau;
    bool in_order =
        direction == CURVE_RISES && first->from <= 16 * KIB && first->step <= LARGEST_L1;
    for (size_t i = 0; i < levels->count; i++) {
        const Plateau *plateau = &levels->items[i].plateau;
        /* A level that starts far above the last one's end has an unseen one before it. */
        in_order &= i == 0 || plateau->from <= 8 * levels->items[i - 1].plateau.to;
        if (plateau->to >= beyond_caches)
            name_level(levels, i, "DRAM", FIGURE_LATENCY_DRAM);
        else if (in_order && i < COUNT_OF(names) && plateau->from < beyond_caches / 2)
            name_level(levels, i, names[i].name, names[i].key);
    }
}

CacheLevels cache_levels(const Measurement *curve, const Facts *device, CurveDirection direction)
{
    Plateaus plateaus = curve_plateaus(curve, direction);
    CacheLevels levels = {0};
    FOR_EACH(plateau, plateaus)
        levels.items[levels.count++] = (CacheLevel){plateau, "unnamed", FIGURE_NONE};
    /* One plateau shows no cache at all, so it cannot be told from the others. */
    if (levels.count < 2)
        return levels;

    double stated = fact_number(device, FACT_L2_BYTES);
    if (fact_known(device, FACT_CC_MAJOR) && stated > 0)
        name_by_l2_size(&levels, stated);
    else
        name_by_order(&levels, device, direction);
    return levels;
}

const CacheLevel *cache_level(const CacheLevels *levels, FigureId key)
{
    for (size_t i = 0; i < levels->count; i++)
        if (levels->items[i].key == key)
            return &levels->items[i];
    return NULL;
}
