#include "model/sections/baseline.h"

#include <stdlib.h>

const FieldRow figure_reading_fields[] = {
    FIELD(FigureReading, value, "value"),
    FIELD(FigureReading, spread, "spread"),
    FIELD(FigureReading, limit, "limit"),
    {0},
};

const FieldRow baseline_gpu_fields[] = {
    FIELD_OR(BaselineGpu, index, "index", NO_DEVICE),
    FIELD(BaselineGpu, name, "name"),
    FIELD(BaselineGpu, variant, "variant"),
    FIELD(BaselineGpu, uuid, "uuid"),
    FIELD(BaselineGpu, bus_id, "bus_id"),
    FIELD(BaselineGpu, method, "method"),
    FIELD(BaselineGpu, is_cpu, "is_cpu"),
    FIELD(BaselineGpu, gentle, "gentle"),
    FIELD(BaselineGpu, facts, "facts"),
    FIELD(BaselineGpu, figures, "figures"),
    OPTIONAL_FIELD(BaselineGpu, index_now, "index_now", NO_DEVICE),
    OPTIONAL_FIELD(BaselineGpu, replaced, "replaced", false),
    {0},
};

const FieldRow baseline_fields[] = {
    FIELD(Baseline, host_name, "host_name"),
    FIELD(Baseline, command, "command"),
    FIELD(Baseline, time, "time"),
    FIELD(Baseline, host, "host"),
    FIELD(Baseline, entries, "gpus"),
    FIELD(Baseline, program, "program"),
    FIELD(Baseline, same_machine, "same_machine"),
    OPTIONAL_FIELD(Baseline, reports, BASELINE_REPORTS, 0),
    {0},
};

static BaselineGpu read_gpu(const json_t *json)
{
    BaselineGpu gpu = {0};
    fields_read(baseline_gpu_fields, json, &gpu);
    gpu.has_figures = json_object_size(gpu.figures) > 0;
    FOR_EACH_FIGURE(figure) {
        FigureReading *reading = &gpu.readings[figure];
        fields_read(figure_reading_fields, json_object_get(gpu.figures, figure_catalog[figure].id),
                    reading);
        if (reading->value <= 0)
            reading->value = NAN;
    }
    return gpu;
}

Baseline baseline_read(const json_t *section)
{
    Baseline baseline = {0};
    fields_read(baseline_fields, section, &baseline);
    for (size_t i = 0; i < json_array_size(baseline.entries) && i < REPORT_MAX_DEVICES; i++)
        LIST_ADD(baseline.gpus, read_gpu(json_array_get(baseline.entries, i)));
    return baseline;
}

void baseline_clear(Baseline *baseline)
{
    free(baseline->gpus.items);
}
