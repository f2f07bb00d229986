/* What rules leave for the answer besides their findings. It starts zeroed, and lasts until the
 * answer has been given. */
#pragma once

#include "diagnose/fleet/conclusions.h"
#include "model/diagnosis.h"

typedef struct {
    /* The most telling insight about traffic between GPUs, or NULL. */
    const Insight *traffic;
    FleetConclusion fleet;
    ChangeConclusion change;
} Conclusions;
