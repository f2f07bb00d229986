/* What a study shows of one card, beside its sentences. */
#pragma once

#include "render/view/chart.h"
#include "render/view/devices.h"
#include "render/view/table.h"

/* The study that an insight is about, or none. */
ProbeId study_of(const Insight *insight);
Charts study_charts(const DeviceView *device, const Insight *insight);
/* Each is empty but for its own study. */
Table study_block_sizes(const Insight *insight);
Table study_products(const Insight *insight);
