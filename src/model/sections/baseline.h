/* The "baseline" section: the earlier report that this one is held against. Any member may be
 * missing. */
#pragma once

#include "model/report.h"

#define SECTION_BASELINE "baseline"

#define BASELINE_HOST_NAME "host_name"
#define BASELINE_COMMAND "command" /* for scripts; nothing here reads it */
#define BASELINE_TIME "time"
#define BASELINE_HOST "host"
#define BASELINE_GPUS "gpus"
#define BASELINE_PROGRAM "program"
#define BASELINE_SAME_MACHINE "same_machine"
#define BASELINE_REPORTS "reports"

#define BASELINE_GPU_INDEX "index"
#define BASELINE_GPU_NAME "name"
#define BASELINE_GPU_VARIANT "variant"
#define BASELINE_GPU_UUID "uuid"
#define BASELINE_GPU_BUS_ID "bus_id"
#define BASELINE_GPU_METHOD "method"
#define BASELINE_GPU_IS_CPU "is_cpu"
#define BASELINE_GPU_GENTLE "gentle"
#define BASELINE_GPU_FACTS "facts"
#define BASELINE_GPU_FIGURES "figures" /* by id */
#define BASELINE_GPU_INDEX_NOW "index_now"
#define BASELINE_GPU_REPLACED "replaced"

#define BASELINE_VALUE "value"
#define BASELINE_SPREAD "spread"
#define BASELINE_LIMIT "limit"

/* What is not known is NAN. */
typedef struct {
    double value, spread, limit;
} FigureReading;

typedef struct {
    int index;
    int index_now; /* where its UUID is in the present report, or NO_DEVICE */
    const char *name, *variant, *bus_id, *method;
    bool is_cpu, gentle, has_figures;
    bool replaced; /* by another card */
    const Facts *facts;
    FigureReading readings[FIGURE_COUNT];
} BaselineGpu;

typedef struct {
    const char *host_name, *time;
    bool same_machine;
    int reports; /* how many of this machine `compare` was given, or 0 */
    const Facts *host;
    const json_t *program; /* that report's section, or NULL */
    LIST(BaselineGpu) gpus;
} Baseline;

/* Texts and facts point into the section; those that are not known are NULL. */
Baseline baseline_read(const json_t *section);
void baseline_clear(Baseline *baseline);
#define AUTO_BASELINE __attribute__((cleanup(baseline_clear)))
