/* A figure that falls short, and the causes that can explain it. */
#pragma once

#include "diagnose/rule.h"

/* A cause that bears on a figure. It counts only if the GPU has a finding of it. */
typedef struct {
    CauseId cause;
    double leaves; /* the share of the speed that it leaves, or NAN if that cannot be worked out */
    bool excuses;  /* it is intended, so the symptom is only a note */
    bool assumed;  /* `leaves` is what it would cost, and nothing shows that it does */
    bool cleared;  /* it was found, but cannot have slowed this figure */
} Suspect;

#define MAX_SUSPECTS 12

/* A figure below its floor. Higher is better, so a time is given as a rate. */
typedef struct {
    double value, usual, floor;
    const char *unit;               /* NULL for a time */
    const char *advice;             /* what to try if the suspects do not explain it */
    Suspect suspects[MAX_SUSPECTS]; /* ends with an empty entry */
} Shortfall;

void shortfall_suspect(Shortfall *shortfall, Suspect suspect);
/* Ties the symptom to its causes, says how much each explains, and gives it a fix. */
void shortfall_explain(const Subject *gpu, Finding *symptom, const Shortfall *shortfall);
