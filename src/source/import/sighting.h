/* A GPU as one tool saw it, and how several readings of one GPU become one. */
#pragma once

#include "model/facts.h"
#include "source/import/scan.h"

#define NO_NUMBER (-1)

typedef enum {
    NUMBERED_BY_NOBODY,
    NUMBERED_BY_SMI,      /* nvidia-smi's index, which becomes the report's */
    NUMBERED_BY_CUDA,     /* an ordinal: fastest first, and among the visible GPUs only */
    NUMBERED_BY_POSITION, /* its place in an excerpt that names no GPU */
} Numbering;

/* In the order of the bits in NVML's mask; ends with NULL. */
extern const char *const throttle_reasons[];
#define THROTTLE_REASON_COUNT 9
/* Whether the reason comes and goes with the load on a sound GPU. */
bool throttle_depends_on_load(int reason);

typedef struct {
    Numbering numbering;
    int number;
    int bus_number; /* or NO_NUMBER; some tools print no more of the bus id than this */
    char *name, *uuid, *bus_id;
    bool chip_name; /* the name is lspci's, which differs from the driver's */
    bool mentioned; /* only named: it becomes a device only if no output says more of any GPU */
    Facts *facts;
    /* By throttle reason: in how many readings it was shown, and in how many it was active. */
    double readings[THROTTLE_REASON_COUNT], active[THROTTLE_REASON_COUNT];
} Sighting;

Sighting *sighting_new(Numbering numbering, int number);
void sighting_free(Sighting *sighting);

/* These leave the sighting as it is if the text is not one: people blank out what they paste. */
void sighting_set_uuid(Sighting *sighting, const char *text);
void sighting_set_bus_id(Sighting *sighting, const char *text);
void sighting_set_bus(Sighting *sighting, int domain, int bus, int slot);
void sighting_set_throttle(Sighting *sighting, int reason, bool active);

/* Whether the two names can be of one card. */
bool sighting_names_agree(const Sighting *a, const Sighting *b);
/* Whether this reading was taken while the GPU worked. */
bool sighting_is_busy(const Sighting *sighting);
/* Adds a later reading of the same GPU, whose facts it may take away. */
void sighting_absorb(Sighting *sighting, Sighting *later);
/* Adds what a saved report says of the same GPU, before any paste is added. */
void sighting_absorb_saved(Sighting *sighting, const Sighting *other);
/* Counts FACT_THROTTLE as one reading. */
void sighting_count_throttle(Sighting *sighting);
/* Turns the counted throttle reasons into FACT_THROTTLE. */
void sighting_settle(Sighting *sighting);
