/* Reads an open device's sensors and link while a probe's load runs. */
#pragma once

#include "model/report.h"

typedef struct Monitor Monitor;

/* The arguments are those of sensors_attach. */
Monitor *monitor_open(const Device *device, bool use_libraries);

/* Clocks, power and temperature now, and FACT_THROTTLE as shares of all readings so far. */
void monitor_read_state(Monitor *monitor, Facts *facts);
/* Starts the count of readings afresh. */
void monitor_forget(Monitor *monitor);
/* The PCIe facts now; `facts` must not hold earlier ones. */
void monitor_read_link(const Monitor *monitor, Facts *facts);
