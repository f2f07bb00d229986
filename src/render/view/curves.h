/* A report's curves as charts, drawn as their figures' rows in the catalog say. */
#pragma once

#include "render/view/chart.h"
#include "render/view/devices.h"

/* Adds the charts of one figure's curves. `insight` may be NULL; its marks are drawn. */
void charts_add_curves(Charts *charts, const MeasurementList *among, FigureId id,
                       const Insight *insight);
/* One curve by itself. */
Chart chart_of_curve(const Measurement *curve);
/* Those of the wanted figures, with a series for each GPU. */
Charts charts_of_report(const Report *report, bool (*wanted)(const Figure *));
bool figure_is_over_time(const Figure *figure);
