/* How machines are compared by the catalog's figures. */
#pragma once

#include "model/sections/comparison.h"

/* What two GPUs must share for a figure to be comparable; each includes those before it. */
typedef enum { LIKE_MODEL, LIKE_LINK, LIKE_HOST, LIKE_POSITION, LIKENESS_COUNT } Likeness;

/* All the figures of one GPU of a judged report, and the tools or back end that took them. */
typedef struct {
    FigureReading readings[FIGURE_COUNT];
    char method[96];
} GpuFigures;

GpuFigures figures_of(const Report *report, const Device *device);

Likeness figure_likeness(FigureId figure);
/* The share by which a GPU may trail its like. */
double figure_margin(FigureId figure, bool is_cpu);
/* Such a figure is kept with the first GPU that took part. */
bool figure_is_of_server(FigureId figure);
bool figure_is_between_gpus(FigureId figure);
/* A headline is shown even when nothing is wrong with it. */
bool figure_is_headline(FigureId figure);
/* How fast `value` is beside `other`: 0.5 is half as fast, whichever way the figure points. */
double figure_ratio(FigureId figure, double value, double other);
/* "51% below", or for a time "80% above". */
ShortText figure_gap(double value, double other);
/* As in "GPU 3 has slow memory". */
const char *symptom_phrase(CauseId symptom);
/* What tells cards of one name apart, such as MIG slices. */
ShortText card_variant(const Facts *facts);
