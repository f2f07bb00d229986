/* Reading a curve: where it is flat, and where it crosses a height. Pure functions.
 *
 * They use the points whose x and y are both positive, in any order, and read nothing from NULL or
 * from a curve of more than CURVE_MAX_POINTS. */
#pragma once

#include "model/report.h"

#define CURVE_MAX_POINTS 512
#define CURVE_MAX_PLATEAUS 8

typedef enum { CURVE_FALLS = -1, CURVE_RISES = 1 } CurveDirection;

typedef struct {
    double from, to; /* the x of its first and last point */
    double y;
    double step; /* the x at a quarter of the way to the next plateau; NAN for the last */
} Plateau;

typedef struct {
    Plateau items[CURVE_MAX_PLATEAUS];
    size_t count;
} Plateaus;

/* The flat stretches of a staircase, in order of x. A flat curve has one, and a slope none. */
Plateaus curve_plateaus(const Measurement *curve, CurveDirection direction);
/* A curve's height over a plateau, which may have been read from another curve. Or NAN. */
double curve_height(const Measurement *curve, const Plateau *plateau);

/* The x at which the curve first reaches this height, between points if need be; or NAN. */
double curve_reaches(const Measurement *curve, double height);
/* The x from which y stays within this share of x; NAN if the last point does not. */
double curve_agrees_from(const Measurement *curve, double share);
/* NAN unless a point has this x. */
double curve_at(const Measurement *curve, double x);

/* Each is {NAN, NAN} for a curve without points. */
Point curve_first(const Measurement *curve);
Point curve_last(const Measurement *curve);
Point curve_highest(const Measurement *curve);
Point curve_lowest(const Measurement *curve);
