/* Works out which sightings, in the outputs of different tools, are the same GPU. */
#pragma once

#include "base/error.h"
#include "source/import/output.h"

typedef struct {
    Sighting *seen;            /* all its sightings as one */
    int position;              /* in the roster */
    int index;                 /* in the report */
    bool index_seen;           /* some output gave it this number */
    Facts *saved_facts;        /* those that a saved report gave, or NULL */
    const char *first_format;  /* in which it was seen */
    const Output *last_output; /* that showed it */
    int last_number;           /* which it had there */
} Member;

typedef struct {
    Member *member; /* NULL for a GPU that was only mentioned and is no device */
    bool by_index;  /* nothing but its number tied it to an earlier sighting */
} Seat;

typedef struct {
    LIST(Member *) members;
    json_t *positions; /* in `members`: the first with each bus id, UUID, index and ordinal */
    Seat **seats;      /* by output, then by position in it */
    size_t output_count;
} Roster;

/* Takes the facts out of the outputs' sightings. Fails past REPORT_MAX_DEVICES. */
bool roster_build(Roster *roster, const Outputs *outputs, Error *error);
void roster_clear(Roster *roster);
