/* Each device with what the report says of it, gathered once so that drawing stays linear. */
#pragma once

#include "model/report.h"

typedef LIST(const Measurement *) MeasurementList;

typedef struct {
    const Device *device;
    bool is_cpu;
    bool alarmed;                   /* a warning or a fault names it */
    MeasurementList measurements;   /* those that start from it, but for matrices */
    LIST(const Finding *) findings; /* with those of the whole host */
    LIST(const Insight *) insights;
} DeviceView;

/* By index. */
typedef LIST(DeviceView) DeviceViews;
DeviceViews device_views(const Report *report);
void device_views_clear(DeviceViews *views);
#define AUTO_DEVICE_VIEWS __attribute__((cleanup(device_views_clear)))
/* NULL if there is none. */
DeviceView *device_view(const DeviceViews *views, int index);
