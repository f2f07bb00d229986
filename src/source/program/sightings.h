/* The processes that NVML has listed on a card, and which of them are not the program's. */
#pragma once

#include "source/program/history.h"

typedef struct {
    json_t *process; /* an item of FACT_PROCESSES */
    Span seen;
    double summed_percent, percent_readings; /* of PROCESS_SM_PERCENT */
    bool descendant; /* its number was that of one of the program's processes */
} Sighting;

/* In order of appearance. */
typedef LIST(Sighting) Sightings;

/* What is known of the program's own processes. */
typedef struct {
    bool numbers_agree;    /* NVML numbers processes as this PID namespace does */
    const Indices *traced; /* those that said they had started CUDA */
    double first_contact;  /* when the first one did; NAN if they could not have said so */
} Kin;

void sightings_add(Sightings *sightings, const json_t *processes, const Indices *descendants,
                   double time);
void sightings_clear(Sightings *sightings);
/* Whether any has the number of one of the program's processes. */
bool sightings_recognize(const Sightings *sightings, const Indices *traced);
/* Whether any is, or may be, the program's. */
bool sightings_include_program(const Sightings *sightings, const Kin *kin);
/* When the last of these processes appeared; NAN for none. */
double sightings_last_arrival(const Sightings *sightings, const json_t *processes);
/* A FACT_PROCESSES of other people's that were there within `span`. NULL if they cannot be told
 * from the program's. */
json_t *sightings_of_others(const Sightings *sightings, const Kin *kin, Span span);
