/* One axis of a chart: its range, its ticks, and where a value falls on it. */
#pragma once

#include "model/report.h"

#define AXIS_MAX_TICKS 16

typedef struct {
    const char *unit;
    bool log;
    double low, high; /* NAN until a value is included */
} ChartAxis;

typedef struct {
    double items[AXIS_MAX_TICKS];
    size_t count;
} AxisTicks;

typedef enum { TICKS_BINARY, TICKS_DECIMAL } TickBase;

/* False for a value that no axis of this kind can show. */
bool axis_takes(const ChartAxis *axis, double value);
void axis_include(ChartAxis *axis, double value);
bool axis_covers(const ChartAxis *axis, double value);
/* From a value to its place between 0 and 1, and back. */
double axis_share(const ChartAxis *axis, double value);
double axis_value(const ChartAxis *axis, double share);

/* Round values that are at least the share `spacing` of the axis apart. */
AxisTicks axis_ticks(const ChartAxis *axis, TickBase base, double spacing);
/* Widens the range to such values. */
void axis_round(ChartAxis *axis, TickBase base, double spacing);
bool axis_is_bytes(const ChartAxis *axis);
/* "64 KiB", "0.5", "1,024". */
ShortText axis_label(const ChartAxis *axis, double value);
