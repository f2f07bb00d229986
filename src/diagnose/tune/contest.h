/* Which kernel is fastest, and whether by more than noise. */
#pragma once

#include "model/sections/tune.h"

/* A kernel that gives the right output, at its best size. */
typedef struct {
    const TunedKernel *kernel;
    double seconds; /* the median of its rematch, if there was one */
} Finalist;

typedef struct {
    Finalist items[TUNE_MAX_KERNELS]; /* fastest first */
    size_t count;
} Finalists;

typedef struct {
    size_t rounds, wins;
    double ratio; /* the slower one's time over the faster one's */
    bool beyond_noise;
} WinningMargin;

Finalists finalists_of(const TuneResults *results);
WinningMargin margin_between(const Finalist *faster, const Finalist *slower);
/* "3.2% longer", or "2.50 times as long". */
char *margin_describe(const WinningMargin *margin);
