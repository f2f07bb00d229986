/* Which part of the memory system each plateau of a curve over working-set size stands for. */
#pragma once

#include "model/curve.h"

typedef struct {
    Plateau plateau;
    const char *name; /* "L1", "L2", "far L2", "DRAM", ...; "unnamed" if the facts do not tell */
    FigureId key;     /* the figure of its latency, each at most once; or none */
} CacheLevel;

typedef struct {
    CacheLevel items[CURVE_MAX_PLATEAUS];
    size_t count;
} CacheLevels;

CacheLevels cache_levels(const Measurement *curve, const Facts *device, CurveDirection direction);
/* NULL if there is none. */
const CacheLevel *cache_level(const CacheLevels *levels, FigureId key);
