#include "model/sections/baseline.h"

#include <stdlib.h>

static BaselineGpu read_gpu(const json_t *json)
{
    const json_t *figures = json_object_get(json, BASELINE_GPU_FIGURES);
    BaselineGpu gpu = {
        .index = member_int(json, BASELINE_GPU_INDEX, NO_DEVICE),
        .index_now = member_int(json, BASELINE_GPU_INDEX_NOW, NO_DEVICE),
        .name = member_text(json, BASELINE_GPU_NAME),
        .variant = member_text(json, BASELINE_GPU_VARIANT),
        .bus_id = member_text(json, BASELINE_GPU_BUS_ID),
        .method = member_text(json, BASELINE_GPU_METHOD),
        .is_cpu = member_is_true(json, BASELINE_GPU_IS_CPU),
        .gentle = member_is_true(json, BASELINE_GPU_GENTLE),
        .has_figures = json_object_size(figures) > 0,
        .replaced = member_is_true(json, BASELINE_GPU_REPLACED),
        .facts = json_object_get(json, BASELINE_GPU_FACTS),
    };
    FOR_EACH_FIGURE(figure) {
        const json_t *reading = json_object_get(figures, figure_catalog[figure].id);
        double value = member_number(reading, BASELINE_VALUE);
        gpu.readings[figure] =
            (FigureReading){value > 0 ? value : NAN, member_number(reading, BASELINE_SPREAD),
                            member_number(reading, BASELINE_LIMIT)};
    }
    return gpu;
}

Baseline baseline_read(const json_t *section)
{
    Baseline baseline = {
        .host_name = member_text(section, BASELINE_HOST_NAME),
        .time = member_text(section, BASELINE_TIME),
        .same_machine = member_is_true(section, BASELINE_SAME_MACHINE),
        .reports = member_int(section, BASELINE_REPORTS, 0),
        .host = json_object_get(section, BASELINE_HOST),
        .program = json_object_get(section, BASELINE_PROGRAM),
    };
    const json_t *gpus = json_object_get(section, BASELINE_GPUS);
    for (size_t i = 0; i < json_array_size(gpus) && i < REPORT_MAX_DEVICES; i++)
        LIST_ADD(baseline.gpus, read_gpu(json_array_get(gpus, i)));
    return baseline;
}

void baseline_clear(Baseline *baseline)
{
    free(baseline->gpus.items);
}
