#include "render/view/devices.h"

#include <stdlib.h>

static int by_index(const void *a, const void *b)
{
    int left = ((const DeviceView *)a)->device->index,
        right = ((const DeviceView *)b)->device->index;
    return (left > right) - (left < right);
}

DeviceView *device_view(const DeviceViews *views, int index)
{
    DeviceView key = {.device = &(Device){.index = index}};
    return views->count ? bsearch(&key, views->items, views->count, sizeof key, by_index) : NULL;
}

static void add_finding(DeviceViews *views, const Finding *finding)
{
    for (size_t i = 0; i < views->count && finding->devices.count == 0; i++)
        LIST_ADD(views->items[i].findings, finding);
    FOR_EACH(index, finding->devices) {
        DeviceView *view = device_view(views, index);
        if (view) {
            LIST_ADD(view->findings, finding);
            view->alarmed |= finding->severity > SEVERITY_NOTE;
        }
    }
}

DeviceViews device_views(const Report *report)
{
    DeviceViews views = {0};
    FOR_EACH(device, report->devices)
        LIST_ADD(views, (DeviceView){device, .is_cpu = fact_is_true(device->facts, FACT_IS_CPU)});
    if (views.count > 1)
        qsort(views.items, views.count, sizeof *views.items, by_index);
    FOR_EACH(measurement, report->measurements) {
        bool of_device = measurement->devices.count > 0 && !measurement->matrix;
        DeviceView *view = of_device ? device_view(&views, measurement->devices.items[0]) : NULL;
        if (view)
            LIST_ADD(view->measurements, measurement);
    }
    FOR_EACH(finding, report->diagnosis.findings)
        add_finding(&views, finding);
    FOR_EACH(insight, report->diagnosis.insights)
        FOR_EACH(index, insight->devices) {
            DeviceView *view = device_view(&views, index);
            if (view)
                LIST_ADD(view->insights, insight);
        }
    return views;
}

void device_views_clear(DeviceViews *views)
{
    FOR_EACH(view, *views) {
        free(view.measurements.items);
        free(view.findings.items);
        free(view.insights.items);
    }
    free(views->items);
    *views = (DeviceViews){0};
}
