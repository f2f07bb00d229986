#pragma once

#include "source/timeline/stretch.h"

/* A step as few enough bars to draw. The caller frees the list. */
StepBars step_bars(const Stretch *stretch, WorkSpan step);
