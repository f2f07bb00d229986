/* The curves of a report as charts. */
#pragma once

#include "render/html/plot.h"

typedef struct {
    FigureId id;
    const char *caption, *x_name;
    bool log_x, log_y;
    const char *split; /* a param for each value of which there is a chart, or NULL */
    const char *plain; /* what to call the variant without params, or NULL */
    const char *marks; /* what its marks mean, or NULL */
} CurveKind;

/* The curves with this id, of one device or of all for NO_DEVICE, told apart by their params and
 * devices. `insight` may be NULL; its details.marks are drawn. */
void html_curves(Text *html, const Report *report, const CurveKind *kind, int device,
                 const Insight *insight);
