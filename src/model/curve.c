#include "model/curve.h"

#include <stdlib.h>

/* Heights are compared as logarithms, so these differences are roughly ratios. */
#define FLAT_WITHIN 0.08 /* more on a noisy curve */
#define FLAT_IN_NOISE 4  /* standard deviations */
#define STEP_IN_FLATS 2.0
#define STEP_STEEPER 4.0 /* than a slope that would still pass for flat */
/* Misses begin at a cache's size, and grow for some way beyond it. */
#define STEP_TAKEN_AT 0.25
#define FEWEST_POINTS 3
#define NARROWEST 1.15 /* last x over first x */
#define WIDE 2.9

typedef struct {
    Point items[CURVE_MAX_POINTS];
    size_t count;
} CurvePoints;

static int by_x(const void *a, const void *b)
{
    double left = ((const Point *)a)->x, right = ((const Point *)b)->x;
    return (left > right) - (left < right);
}

/* Positive, and such that any ratio of two is a number that can be printed. */
static bool is_usable(double value)
{
    return value > 1e-9 && value < 1e15;
}

static void gather(CurvePoints *points, const Measurement *curve, bool zero_x_too)
{
    points->count = 0;
    if (!curve || curve->points.count > CURVE_MAX_POINTS)
        return;
    FOR_EACH(point, curve->points)
        if (is_usable(point.y) && (is_usable(point.x) || (zero_x_too && point.x == 0)))
            points->items[points->count++] = point;
    qsort(points->items, points->count, sizeof(Point), by_x);
}

/* The x between two points at which the line through them, over log x, has this height. */
static double crossing(Point a, Point b, double height)
{
    return a.x * pow(b.x / a.x, (height - a.y) / (b.y - a.y));
}

/* A run of points, by position. */
typedef struct {
    size_t first, last;
} CurveStretch;

typedef struct {
    CurvePoints points;
    double heights[CURVE_MAX_POINTS]; /* logarithmic, rising, and rid of single outliers */
    double flat;                      /* how far heights may differ within a plateau */
    CurveStretch stretches[CURVE_MAX_POINTS / FEWEST_POINTS + 1];
    size_t count;
} SmoothedCurve;

static void smooth(SmoothedCurve *smoothed, CurveDirection direction)
{
    size_t count = smoothed->points.count;
    double raw[CURVE_MAX_POINTS], jumps[CURVE_MAX_POINTS];
    for (size_t i = 0; i < count; i++)
        raw[i] = (int)direction * log(smoothed->points.items[i].y);
    for (size_t i = 0; i < count; i++)
        smoothed->heights[i] = numbers_median(raw + (i == 0           ? 0
                                                     : i + 1 == count ? i - 2
                                                                      : i - 1),
                                              3);
    /* Second differences leave out the slope; for normal noise their median is 1.65 deviations. */
    for (size_t i = 0; i + 2 < count; i++)
        jumps[i] = fabs(raw[i] - 2 * raw[i + 1] + raw[i + 2]);
    smoothed->flat = fmax(FLAT_WITHIN, FLAT_IN_NOISE * numbers_median(jumps, count - 2) / 1.65);
}

static double width(const SmoothedCurve *smoothed, size_t first, size_t last)
{
    return log(smoothed->points.items[last].x / smoothed->points.items[first].x);
}

static double height_of(const SmoothedCurve *smoothed, CurveStretch stretch)
{
    return numbers_median(smoothed->heights + stretch.first, stretch.last - stretch.first + 1);
}

/* Takes the widest flat stretch in [begin, end), then does the same on either side of it. */
static void find_flats(SmoothedCurve *smoothed, size_t begin, size_t end)
{
    CurveStretch widest = {begin, begin};
    double most = log(NARROWEST);
    for (size_t first = begin; first < end; first++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t last = first; last < end; last++) {
            low = fmin(low, smoothed->heights[last]);
            high = fmax(high, smoothed->heights[last]);
            if (high - low > smoothed->flat)
                break;
            if (last - first + 1 >= FEWEST_POINTS && width(smoothed, first, last) > most) {
                widest = (CurveStretch){first, last};
                most = width(smoothed, first, last);
            }
        }
    }
    if (widest.first == widest.last)
        return;
    find_flats(smoothed, begin, widest.first);
    smoothed->stretches[smoothed->count++] = widest;
    find_flats(smoothed, widest.last + 1, end);
}

/* Flats without a step up between them are one plateau, split by noise or by a disturbance. */
static void join_without_steps(SmoothedCurve *smoothed)
{
    size_t kept = 0;
    for (size_t i = 0; i < smoothed->count; i++) {
        CurveStretch flat = smoothed->stretches[i];
        while (kept > 0 &&
               height_of(smoothed, flat) - height_of(smoothed, smoothed->stretches[kept - 1]) <
                   STEP_IN_FLATS * smoothed->flat)
            flat.first = smoothed->stretches[--kept].first;
        smoothed->stretches[kept++] = flat;
    }
    smoothed->count = kept;
}

/* Whether the curve climbs somewhere in first..last by a whole step, and much more steeply than the
 * plateau itself may. Any piece of a gentle slope is flat, but has no such edge. */
static bool has_edge(const SmoothedCurve *smoothed, CurveStretch plateau, size_t first, size_t last)
{
    double own_rise = smoothed->heights[plateau.last] - smoothed->heights[plateau.first];
    double steep = STEP_STEEPER * fmax(smoothed->flat, own_rise) /
                   width(smoothed, plateau.first, plateau.last);
    for (size_t from = first; from < last; from++)
        for (size_t to = from + 1; to <= last; to++) {
            double rise = smoothed->heights[to] - smoothed->heights[from];
            if (rise >= STEP_IN_FLATS * smoothed->flat && rise >= steep * width(smoothed, from, to))
                return true;
        }
    return false;
}

static void drop_pieces_of_slopes(SmoothedCurve *smoothed)
{
    size_t kept = 0, before = 0, end = smoothed->points.count - 1;
    for (size_t i = 0; i < smoothed->count; i++) {
        CurveStretch flat = smoothed->stretches[i];
        size_t after = i + 1 < smoothed->count ? smoothed->stretches[i + 1].first : end;
        bool most_of_curve = width(smoothed, flat.first, flat.last) > width(smoothed, 0, end) / 2;
        if (most_of_curve || has_edge(smoothed, flat, before, flat.first) ||
            has_edge(smoothed, flat, flat.last, after))
            smoothed->stretches[kept++] = flat;
        before = flat.last;
    }
    smoothed->count = kept;
}

/* Noise makes narrow flats anywhere, so one counts only between two wide ones. */
static void drop_narrow_ends(SmoothedCurve *smoothed)
{
    size_t first = smoothed->count, end = 0;
    for (size_t i = 0; i < smoothed->count; i++)
        if (width(smoothed, smoothed->stretches[i].first, smoothed->stretches[i].last) >=
            log(WIDE)) {
            first = i < first ? i : first;
            end = i + 1;
        }
    smoothed->count = end > first ? end - first : 0;
    for (size_t i = 0; i < smoothed->count; i++)
        smoothed->stretches[i] = smoothed->stretches[first + i];
}

/* The points of the gap are taken in order of height, so that a stray one barely moves the step. */
static double step_between(const SmoothedCurve *smoothed, CurveDirection direction, size_t first,
                           size_t last, double threshold)
{
    double before = -INFINITY, after = INFINITY, height = (int)direction * log(threshold);
    size_t next = first;
    for (size_t i = first; i <= last; i++)
        if (smoothed->heights[i] < height) {
            before = fmax(before, smoothed->heights[i]);
            next++;
        } else {
            after = fmin(after, smoothed->heights[i]);
        }
    if (next == first || next > last)
        return smoothed->points.items[next == first ? first : last].x;
    return crossing((Point){smoothed->points.items[next - 1].x, exp((int)direction * before)},
                    (Point){smoothed->points.items[next].x, exp((int)direction * after)},
                    threshold);
}

Plateaus curve_plateaus(const Measurement *curve, CurveDirection direction)
{
    SmoothedCurve smoothed = {0};
    Plateaus plateaus = {0};
    gather(&smoothed.points, curve, false);
    if (smoothed.points.count < FEWEST_POINTS)
        return plateaus;
    smooth(&smoothed, direction);
    find_flats(&smoothed, 0, smoothed.points.count);
    join_without_steps(&smoothed);
    drop_pieces_of_slopes(&smoothed);
    drop_narrow_ends(&smoothed);

    for (size_t i = 0; i < smoothed.count && i < CURVE_MAX_PLATEAUS; i++) {
        CurveStretch flat = smoothed.stretches[i];
        Plateau *plateau = &plateaus.items[plateaus.count++];
        *plateau = (Plateau){smoothed.points.items[flat.first].x,
                             smoothed.points.items[flat.last].x, NAN, NAN};
        plateau->y = curve_height(curve, plateau);
        if (i > 0)
            plateau[-1].step =
                step_between(&smoothed, direction, smoothed.stretches[i - 1].last, flat.first,
                             plateau[-1].y + STEP_TAKEN_AT * (plateau->y - plateau[-1].y));
    }
    return plateaus;
}

double curve_height(const Measurement *curve, const Plateau *plateau)
{
    CurvePoints points;
    gather(&points, curve, false);
    double heights[CURVE_MAX_POINTS];
    size_t count = 0;
    FOR_EACH(point, points)
        if (point.x >= plateau->from && point.x <= plateau->to)
            heights[count++] = point.y;
    return numbers_median(heights, count);
}

double curve_reaches(const Measurement *curve, double height)
{
    CurvePoints points;
    gather(&points, curve, false);
    for (size_t i = 0; i < points.count; i++)
        if (points.items[i].y >= height)
            return i ? crossing(points.items[i - 1], points.items[i], height) : points.items[0].x;
    return NAN;
}

double curve_agrees_from(const Measurement *curve, double share)
{
    CurvePoints points;
    gather(&points, curve, false);
    Point good = {NAN, NAN};
    for (size_t i = points.count; i-- > 0;) {
        Point error = {points.items[i].x, fabs(points.items[i].y / points.items[i].x - 1)};
        if (error.y > share)
            return crossing(error, good, share);
        good = error;
    }
    return good.x;
}

double curve_at(const Measurement *curve, double x)
{
    CurvePoints points;
    gather(&points, curve, true);
    FOR_EACH(point, points)
        if (point.x == x)
            return point.y;
    return NAN;
}

/* The point that scores highest; of equals, the one with the lowest x. */
static Point extreme(const Measurement *curve, double by_x_weight, double by_y_weight)
{
    CurvePoints points;
    gather(&points, curve, true);
    Point best = {NAN, NAN};
    FOR_EACH(point, points)
        if (!(by_x_weight * (point.x - best.x) + by_y_weight * (point.y - best.y) <= 0))
            best = point;
    return best;
}

Point curve_first(const Measurement *curve)
{
    return extreme(curve, -1, 0);
}

Point curve_last(const Measurement *curve)
{
    return extreme(curve, 1, 0);
}

Point curve_highest(const Measurement *curve)
{
    return extreme(curve, 0, 1);
}

Point curve_lowest(const Measurement *curve)
{
    return extreme(curve, 0, -1);
}
