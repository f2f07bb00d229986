/* The "baseline" section: the earlier report that this one is held against. Any member may be
 * missing. */
#pragma once

#include "model/fields.h"
#include "model/report.h"

#define SECTION_BASELINE "baseline"
#define BASELINE_REPORTS "reports"

/* What is not known is NAN. */
typedef struct {
    double value, spread, limit;
} FigureReading;

typedef struct {
    int index;
    int index_now; /* where its UUID is in the present report, or NO_DEVICE */
    const char *name, *variant, *uuid, *bus_id, *method;
    bool is_cpu, gentle, has_figures;
    bool replaced; /* by another card */
    const Facts *facts;
    const json_t *figures; /* the readings as they are stored, by id */
    FigureReading readings[FIGURE_COUNT];
} BaselineGpu;

typedef struct {
    const char *host_name, *command, *time;
    bool same_machine;
    int reports; /* how many of this machine `compare` was given, or 0 */
    const Facts *host;
    const json_t *program; /* that report's section, or NULL */
    const json_t *entries; /* the GPUs as they are stored */
    LIST(BaselineGpu) gpus;
} Baseline;

extern const FieldRow baseline_fields[], baseline_gpu_fields[], figure_reading_fields[];

/* Texts and facts point into the section; those that are not known are NULL. */
Baseline baseline_read(const json_t *section);
void baseline_clear(Baseline *baseline);
#define AUTO_BASELINE __attribute__((cleanup(baseline_clear)))
