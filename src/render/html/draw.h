/* The view's tables and charts as markup. Each adds nothing if it has nothing to show. */
#pragma once

#include "model/sections/job.h"
#include "render/html/markup.h"
#include "render/view/chart.h"
#include "render/view/table.h"

void html_table(Text *html, const Table *table);
void html_folded_table(Text *html, const char *title, const Table *table);
/* Inline SVG, side by side. Series differ in marker and dashes as well as in colour. */
void html_charts(Text *html, const Charts *charts);
/* A job's typical step as a timeline, with a row for each stream. */
void html_step(Text *html, const JobSteps *step);

/* Up to here a map fits one of the page's two columns. */
#define NARROW_HEAT_ROWS 8

typedef struct {
    const char *caption;
    const char *corner; /* what the rows and columns are */
    Strings labels;
    const double *values; /* labels.count squared */
    const char **notes;   /* NULL, or a word for each cell */
} HeatMap;

/* Every cell has its number; the shading only repeats it. */
void html_heat_map(Text *html, const HeatMap *map);
