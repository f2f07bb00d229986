/* A fleet's GPUs, each held against its like on other servers. */
#pragma once

#include "diagnose/fleet/figures.h"

/* What servers may have in common. The first three are versions. */
typedef enum {
    ATTRIBUTE_DRIVER,
    ATTRIBUTE_VBIOS,
    ATTRIBUTE_KERNEL,
    ATTRIBUTE_CPU,
    ATTRIBUTE_COUNT
} GpuAttribute;
#define VERSION_COUNT ATTRIBUTE_CPU

typedef struct RankedGpu RankedGpu;

/* One figure over GPUs that are alike, on at least two servers. */
typedef struct {
    FigureId figure;
    RankedGpu **gpus; /* slowest first */
    size_t count, slow_count;
    double typical, threshold;
} LikeGroup;

/* One GPU's place in a group. */
typedef struct {
    const LikeGroup *group;
    double value;
    double speed; /* beside the typical one: 0.5 is half as fast */
    bool slow;
} GroupPlace;

struct RankedGpu {
    const FleetGpu *card;
    const char *attributes[ATTRIBUTE_COUNT]; /* NULL where not known */
    bool counts; /* its model is known, it was measured in full, and its report is the latest */
    LIST(GroupPlace) places; /* in the catalog's order */
    Causes explained;        /* the symptoms that a pattern explains; set by the rules */
};

typedef struct {
    const Fleet *fleet;
    RankedGpu *gpus; /* one for each of the fleet's, in the same order */
    LIST(LikeGroup *) groups;
    Causes symptoms; /* of the compared figures */
} FleetRanking;

FleetRanking fleet_rank(const Fleet *fleet);
void ranking_clear(FleetRanking *ranking);
#define AUTO_RANKING __attribute__((cleanup(ranking_clear)))

/* The first of that server's GPUs. */
RankedGpu *ranked_gpus_of(const FleetRanking *ranking, const FleetServer *server);
/* Where it is furthest below its like, among this symptom's figures. NULL if it is slow in none. */
const GroupPlace *gpu_slowest_place(const RankedGpu *gpu, CauseId symptom);
/* What its own report found of this symptom and did not waive, or NULL. */
const FindingType *gpu_alarm(const RankedGpu *gpu, CauseId symptom);
/* Whether it has this figure, in a report that counts and does not waive the figure's symptom. */
bool gpu_competes_in(const RankedGpu *gpu, FigureId figure);
