/* Gets the trace library into the program, and says why where that did not work. */
#pragma once

#include "device/trouble.h"
#include "source/program/collector.h"

/* The NAME=VALUE settings for the program, and the collector that they lead to. Or NULL, with
 * the reason in `gap`. */
Collector *injection_prepare(Timeline *timeline, Strings *settings, Trouble *gap);
/* Sets `gap` if some process was not traced to its end. */
void injection_explain(const Collector *collector, Trouble *gap);
