/* One GPU's `tune` curves, read: which output counts as right, and each kernel's best size. */
#pragma once

#include "model/report.h"

#define NO_OUTPUT (-1)

/* One kernel at one block size. */
typedef struct {
    const Facts *record;
    int threads;
    const char *outcome;
    double seconds; /* NAN unless it was timed */
    int output;
    bool differs; /* from the reference, or from itself between launches */
} Shape;

typedef struct {
    const Measurement *curve;
    const char *name;
    LIST(Shape) shapes;
    const Shape *fastest; /* whatever its output; NULL if none was timed */
    const Shape *best;    /* the fastest whose output is the reference, or NULL */
} Entrant;

typedef struct {
    LIST(Entrant) entrants;
    /* A size with the reference output. If there is none because the commonest outputs tie, it has
     * one of those. NULL if no output is known. */
    const Shape *example;
    const char *example_kernel;
    bool tied;
} Standings;

/* The reference is an output of the first kernel that writes any: the one that most kernels, and
 * then most sizes, give. Points into the report. */
Standings standings_of(const Report *report, int device);
void standings_clear(Standings *standings);
#define AUTO_STANDINGS __attribute__((cleanup(standings_clear)))
