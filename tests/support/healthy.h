/* Made-up reports of healthy machines, for tests to plant a fault in. */
#pragma once

#include "support/unit.h"

/* A `check` of this many H100s. */
Report *healthy_check(int gpus);
/* A `check` of one card that has the facts in `json`, and no figures yet. */
Report *bare_check(const char *name, const char *json);
/* An `explain` of one card, whose name may be NULL. */
Report *bare_paste(const char *name, const char *json);

/* Sets the members of a JSON object, written with single quotes; null removes one. */
void plant(Facts *facts, const char *json);
#define plant_gpu(report, index, json) plant(report_device(report, index)->facts, json)
/* Replaces the figure, or adds it with the unit that its id implies. */
Measurement *plant_figure(Report *report, int index, FigureId id, double value);
/* A figure of another tool's. */
Measurement *plant_pasted(Report *report, int index, FigureId id, double value, double bytes);
/* A minute of `id` that falls, or rises, steadily. */
void plant_curve(Report *report, int index, FigureId id, double start, double end);

/* Judges the report and compares its warnings and faults, sorted and joined by spaces. */
#define assert_alarms(report, expected) check_alarms(report, expected, __FILE__, __LINE__)
void check_alarms(Report *report, const char *expected, const char *file, int line);
/* The gravest finding of this cause, which must be there. */
const Finding *found(const Report *report, CauseId cause);
bool is_found(const Report *report, CauseId cause);
bool is_ruled_out(const Report *report, CauseId cause);
/* NULL if the cause is not listed as not checked. */
const char *why_not_checked(const Report *report, CauseId cause);
/* Whether any sentence of the finding's evidence holds `part`. */
bool has_evidence(const Finding *finding, const char *part);
