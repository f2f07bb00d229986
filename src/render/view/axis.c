#include "render/view/axis.h"

#include <stdio.h>

#define LARGEST_VALUE 1e30
/* Keeps a tick that rounding has put just outside the range. */
#define TICK_SLACK 1e-9

bool axis_takes(const ChartAxis *axis, double value)
{
    return value < LARGEST_VALUE && (axis->log ? value > 1 / LARGEST_VALUE : value >= 0);
}

void axis_include(ChartAxis *axis, double value)
{
    if (!axis_takes(axis, value))
        return;
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

bool axis_covers(const ChartAxis *axis, double value)
{
    return value >= axis->low && value <= axis->high;
}

double axis_share(const ChartAxis *axis, double value)
{
    double share = axis->log ? log(value / axis->low) / log(axis->high / axis->low)
                             : (value - axis->low) / (axis->high - axis->low);
    return known(share) ? share : 0;
}

double axis_value(const ChartAxis *axis, double share)
{
    return axis->log ? axis->low * pow(axis->high / axis->low, share)
                     : axis->low + share * (axis->high - axis->low);
}

/* Ticks are evenly spaced in the values, or on a logarithmic axis in their exponents. */
typedef struct {
    double low, high, step;
} TickScale;

static double round_step(double least, TickBase base)
{
    if (base == TICKS_BINARY)
        return exp2(ceil(log2(least)));
    double power = pow(10, floor(log10(least))), digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static TickScale scale_of(const ChartAxis *axis, TickBase base, double spacing)
{
    if (axis->log) {
        double (*exponent)(double) = base == TICKS_BINARY ? log2 : log10;
        double low = exponent(axis->low), high = exponent(axis->high);
        return (TickScale){low, high, ceil((high - low) * spacing)};
    }
    double range = axis->high - axis->low, step = round_step(range * spacing, base);
    bool whole = base == TICKS_BINARY && range >= 1;
    return (TickScale){axis->low, axis->high, whole ? fmax(step, 1) : step};
}

static double unscaled(const ChartAxis *axis, TickBase base, double scaled)
{
    return axis->log ? pow(base == TICKS_BINARY ? 2 : 10, scaled) : scaled + 0.0;
}

AxisTicks axis_ticks(const ChartAxis *axis, TickBase base, double spacing)
{
    TickScale scale = scale_of(axis, base, spacing);
    double unit = axis->log ? 1 : scale.step, first = ceil(scale.low / unit - TICK_SLACK) * unit;
    AxisTicks ticks = {0};
    while (scale.step > 0 && ticks.count < AXIS_MAX_TICKS) {
        double next = first + (double)ticks.count * scale.step;
        if (!(next <= scale.high + TICK_SLACK * unit))
            break;
        ticks.items[ticks.count++] = unscaled(axis, base, next);
    }
    return ticks.count > 0 ? ticks : (AxisTicks){{axis->low}, 1};
}

void axis_round(ChartAxis *axis, TickBase base, double spacing)
{
    /* A range of nearly nothing has no round values. */
    if (axis->high - axis->low < fmax(axis->high * 1e-4, 1 / LARGEST_VALUE)) {
        axis->low *= 0.95;
        axis->high = axis->high > 1 / LARGEST_VALUE ? axis->high * 1.05 : 1;
    }
    TickScale scale = scale_of(axis, base, spacing);
    double unit = axis->log ? 1 : scale.step;
    axis->low = unscaled(axis, base, floor(scale.low / unit + TICK_SLACK) * unit);
    axis->high = unscaled(axis, base, ceil(scale.high / unit - TICK_SLACK) * unit);
}

bool axis_is_bytes(const ChartAxis *axis)
{
    return text_equal(axis->unit, "B");
}

ShortText axis_label(const ChartAxis *axis, double value)
{
    if (axis_is_bytes(axis))
        return text_bytes(value);
    if (value >= 100)
        return text_figure(value);
    ShortText small;
    snprintf(small.text, sizeof small.text, "%.3g", value);
    return small;
}
