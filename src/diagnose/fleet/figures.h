/* The figures by which machines are compared. */
#pragma once

#include "model/report.h"

typedef enum {
    SYMPTOM_MEMORY,
    SYMPTOM_COMPUTE,
    SYMPTOM_HOST_COPY,
    SYMPTOM_LAUNCH,
    SYMPTOM_PEER,
    SYMPTOM_COLLECTIVE,
    SYMPTOM_COUNT
} FleetSymptom;

typedef struct {
    CauseId cause;
    const char *subject; /* as in "slow host copies" */
} SymptomName;
extern const SymptomName fleet_symptoms[SYMPTOM_COUNT];

/* What two GPUs must share for a figure to be comparable; each includes those before it. */
typedef enum { LIKE_MODEL, LIKE_LINK, LIKE_HOST, LIKE_POSITION, LIKENESS_COUNT } Likeness;

typedef struct {
    FigureId id;
    const char *title, *unit;
    double margin;
    FleetSymptom symptom;
    Likeness likeness;
    bool lower_is_better;
    bool headline;     /* shown even when nothing is wrong with it */
    bool whole_server; /* kept with the first GPU that took part */
} FleetFigure;

#define FLEET_FIGURE_COUNT 14
extern const FleetFigure fleet_figures[FLEET_FIGURE_COUNT];

/* What is not known is NAN. */
typedef struct {
    double value, spread, limit;
} FigureReading;

/* All the figures of one GPU of a judged report, and the tools or back end that took them. */
typedef struct {
    FigureReading readings[FLEET_FIGURE_COUNT];
    char method[96];
} GpuFigures;

GpuFigures figures_of(const Report *report, const Device *device);

/* How fast `value` is beside `other`: 0.5 is half as fast, whichever way the figure points. */
double figure_ratio(const FleetFigure *figure, double value, double other);
double figure_margin(const FleetFigure *figure, bool is_cpu);
/* "51% below", or for a time "80% above". */
ShortText figure_gap(double value, double other);
/* What tells cards of one name apart, such as MIG slices. */
ShortText card_variant(const Facts *facts);
