/* A simulated machine, as its file describes it. README.md lists the members. */
#pragma once

#include "model/report.h"

#define SIM_MAX_CARDS 16

typedef struct {
    int position; /* on the bus, which is how the file names it */
    json_t *spec; /* "every_gpu" with its own entry laid over it */
    Facts *rated; /* its model's facts, with the spec's "facts" laid over them */
    char *bus_id;
    int socket;
    const char *bridge; /* the name of the PCIe switch above it, or NULL */
    json_t *measured;   /* the figures that have been taken at least once */
} SimCard;

typedef struct {
    json_t *spec;
    Facts *host;
    SimCard cards[SIM_MAX_CARDS];
    int count;
} Machine;

/* The machine that GPUWHY_MACHINE names. A mistake in its file ends the process. */
Machine *machine(void);
_Noreturn void machine_refuse(const char *format, ...) PRINTF_LIKE(1);
/* These refuse what no live source records. `probe` is the one that made the report, or none. */
void refuse_unless_live(const Report *report, ProbeId probe);
void refuse_unless_live_facts(const Facts *facts);
/* Removes the members that describe a model to the simulator and are no facts. */
void drop_model_members(Facts *facts);

/* Merges objects member by member; anything else replaces, and null removes. */
void lay_over(json_t *base, const json_t *over);
double number_or(const json_t *object, const char *name, double fallback);
double fact_or(const Facts *facts, FactId fact, double fallback);

/* "every_link" with the pair's own entry laid over it. */
json_t *machine_link(const SimCard *a, const SimCard *b);
/* NULL for no name. */
const json_t *machine_switch(const char *name);

/* The value times a factor near 1, which is the same in every run of the same file. */
double with_noise(double value);
