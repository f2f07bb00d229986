/* A report's "fleet" section, read back and ranked. Texts point into the report. */
#pragma once

#include "diagnose/fleet/figures.h"

/* What servers may have in common. The first three are versions. */
typedef enum { TRAIT_DRIVER, TRAIT_VBIOS, TRAIT_KERNEL, TRAIT_CPU, TRAIT_COUNT } Trait;
#define VERSION_COUNT TRAIT_CPU

typedef struct FleetGpu FleetGpu;

typedef struct {
    char *label;        /* unique in the fleet */
    bool renamed;       /* another machine has its name */
    bool superseded;    /* by a later report of the same machine */
    const json_t *json; /* its entry in "machines" */
    FleetGpu *gpus;
    size_t gpu_count;
} Server;

/* One figure over GPUs that are alike, on at least two servers. */
typedef struct {
    size_t figure;
    FleetGpu **gpus; /* slowest first */
    size_t count, slow_count;
    double typical, threshold;
} Group;

struct FleetGpu {
    const Server *server;
    int index;
    const char *name, *uuid, *bus_id, *link, *method;
    const char *traits[TRAIT_COUNT]; /* NULL where not known */
    size_t model;                    /* the same for cards of one name and size */
    bool is_cpu;
    bool counts; /* its model is known, it was measured in full, and its report is the latest */
    double values[FLEET_FIGURE_COUNT], limits[FLEET_FIGURE_COUNT];
    const Group *groups[FLEET_FIGURE_COUNT];
    /* By symptom: its own report's alarm, as an entry of "finding_types", or NULL. */
    const json_t *alarms[SYMPTOM_COUNT];
    bool waived[SYMPTOM_COUNT];
    bool explained[SYMPTOM_COUNT]; /* by a pattern; set by the rules */
};

typedef struct {
    const json_t *section;
    Server *servers;
    size_t server_count, current_count; /* with and without the superseded */
    FleetGpu *gpus;
    size_t gpu_count, model_count;
    LIST(Group *) groups;
} Fleet;

/* A fleet of no servers if the report has none. */
Fleet fleet_read(const Report *report);
void fleet_clear(Fleet *fleet);
#define AUTO_FLEET __attribute__((cleanup(fleet_clear)))

/* The entry of "finding_types" for an entry of a machine's "findings", or NULL. */
const json_t *fleet_finding_type(const Fleet *fleet, const json_t *finding);
/* Whether that entry of "findings" lists this GPU, or lists none. */
bool fleet_finding_covers(const json_t *finding, int index);

/* Forms the groups. fleet_read has done this. */
void fleet_rank(Fleet *fleet);
bool gpu_is_slow_in(const FleetGpu *gpu, size_t figure);
/* Its speed beside the typical one, or NAN. */
double gpu_standing(const FleetGpu *gpu, size_t figure);
/* The figure of this symptom in which it is furthest below its like, or -1 if it is slow in none.
 */
int gpu_slowest_figure(const FleetGpu *gpu, FleetSymptom symptom);
