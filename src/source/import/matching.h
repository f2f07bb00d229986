/* Works out which readings, in the outputs of different tools, are the same GPU. */
#pragma once

#include "base/error.h"
#include "source/import/tool_output.h"

typedef struct {
    GpuReading *seen;              /* all its readings as one */
    int position;                  /* among the matched GPUs */
    int index;                     /* in the report */
    bool index_seen;               /* some output gave it this number */
    Facts *saved_facts;            /* those that a saved report gave, or NULL */
    const char *first_format;      /* in which it was seen */
    const ToolOutput *last_output; /* that showed it */
    int last_number;               /* which it had there */
} MatchedGpu;

typedef struct {
    MatchedGpu *matched; /* NULL for a GPU that was only mentioned and is no device */
    bool by_index;       /* nothing but its number tied it to an earlier reading */
} GpuMatch;

typedef struct {
    LIST(MatchedGpu *) gpus;
    json_t *positions;  /* in `gpus`: the first with each bus id, UUID, index and ordinal */
    GpuMatch **matches; /* by output, then by position in it */
    size_t output_count;
} Matching;

/* Takes the facts out of the outputs' readings. Fails past REPORT_MAX_DEVICES. */
bool matching_build(Matching *matching, const ToolOutputs *outputs, Error *error);
void matching_clear(Matching *matching);
