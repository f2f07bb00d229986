/* Holds each GPU against its like. Faults only ever make a GPU slower, so the yardstick is the
 * middle of the fastest crowd, not of all: half the fleet being slow does not move it. */
#include "diagnose/fleet/fleet.h"
#include "diagnose/thresholds.h"
#include "model/numbering.h"

#include <stdlib.h>
#include <string.h>

/* A normal distribution's standard deviation over its median absolute deviation. */
#define SIGMA_PER_MAD 1.4826
#define REFINEMENTS 4

typedef struct {
    size_t class;
    double speed; /* the figure's logarithm, turned so that more is faster */
    FleetGpu *gpu;
} Sample;

/* The numbers that stand for what a GPU shares with others. */
typedef struct {
    size_t likeness[LIKENESS_COUNT], versions[VERSION_COUNT];
} Classes;

static int compare_samples(const void *left, const void *right)
{
    const Sample *a = left, *b = right;
    if (a->class != b->class)
        return a->class < b->class ? -1 : 1;
    if (a->speed != b->speed)
        return a->speed < b->speed ? -1 : 1;
    return (a->gpu > b->gpu) - (a->gpu < b->gpu);
}

static size_t class_end(const Sample *samples, size_t start, size_t count)
{
    size_t end = start;
    while (end < count && samples[end].class == samples[start].class)
        end++;
    return end;
}

static double middle_speed(const Sample *sorted, size_t count)
{
    return (sorted[(count - 1) / 2].speed + sorted[count / 2].speed) / 2;
}

static Classes *classify(const Fleet *fleet)
{
    Classes *classes = alloc_zeroed(fleet->gpu_count, sizeof *classes);
    json_auto_t *table = json_object();
    for (size_t i = 0; i < fleet->gpu_count; i++) {
        const FleetGpu *gpu = &fleet->gpus[i];
        const char *cpu = gpu->traits[TRAIT_CPU];
        AUTO_TEXT Text key = {0};
        text_add(&key, "%zu\n%s", gpu->model, gpu->method);
        classes[i].likeness[LIKE_MODEL] = number_for(table, key.data);
        text_add(&key, "\n%s", gpu->link ? gpu->link : "");
        classes[i].likeness[LIKE_LINK] = number_for(table, key.data);
        text_add(&key, "\n%s\n%zu", cpu ? cpu : "", gpu->server->gpu_count);
        classes[i].likeness[LIKE_HOST] = number_for(table, key.data);
        text_add(&key, "\n%d", gpu->index);
        classes[i].likeness[LIKE_POSITION] = number_for(table, key.data);
        for (size_t trait = 0; trait < VERSION_COUNT; trait++)
            classes[i].versions[trait] =
                number_for(table, gpu->traits[trait] ? gpu->traits[trait] : "");
    }
    return classes;
}

/* A few servers that share a version and are clearly faster show what all the others could do. */
static double fastest_version(const Fleet *fleet, const Classes *classes, const Sample *samples,
                              size_t count)
{
    double fastest = -INFINITY;
    AUTO_FREE Sample *by_version = alloc_zeroed(count, sizeof *by_version);
    for (size_t trait = 0; trait < VERSION_COUNT; trait++) {
        bool mixed = false;
        for (size_t i = 0; i < count; i++) {
            by_version[i] = samples[i];
            by_version[i].class = classes[samples[i].gpu - fleet->gpus].versions[trait];
            mixed |= by_version[i].class != by_version[0].class;
        }
        if (!mixed)
            continue;
        qsort(by_version, count, sizeof *by_version, compare_samples);
        for (size_t start = 0, end; start < count; start = end) {
            end = class_end(by_version, start, count);
            if (end - start > 1 && by_version[start].gpu->traits[trait])
                fastest = fmax(fastest, by_version[start + (end - start - 1) / 2].speed);
        }
    }
    return fastest;
}

static double scatter_around(const Sample *samples, size_t count, double centre)
{
    AUTO_FREE double *distances = alloc_zeroed(count, sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(samples[i].speed - centre);
    return SIGMA_PER_MAD * numbers_median(distances, count);
}

typedef struct {
    double centre, tolerance;
} Norm;

/* Starts from the samples within the margin of the anchor, and widens while they scatter. */
static Norm find_norm(const Sample *sorted, size_t count, double anchor, double margin)
{
    Norm norm = {anchor, margin};
    size_t first = count;
    for (int round = 0; round < REFINEMENTS; round++) {
        size_t slow = 0;
        while (slow + 1 < count && sorted[slow].speed < norm.centre - norm.tolerance)
            slow++;
        if (slow == first)
            break;
        first = slow;
        norm.centre = middle_speed(sorted + first, count - first);
        if (count - first >= FLEET_NOISE_MIN_COUNT) {
            double noise =
                FLEET_NOISE_SIGMAS * scatter_around(sorted + first, count - first, norm.centre);
            norm.tolerance = fmin(fmax(margin, noise), FLEET_NOISE_MAX_WIDENING * margin);
        }
    }
    return norm;
}

static void form_group(Fleet *fleet, const Classes *classes, size_t figure, const Sample *sorted,
                       size_t count)
{
    bool several_servers = false;
    for (size_t i = 1; i < count; i++)
        several_servers |= sorted[i].gpu->server != sorted[0].gpu->server;
    if (!several_servers)
        return;

    double margin = -log(1 - figure_margin(&fleet_figures[figure], sorted[0].gpu->is_cpu));
    double anchor = sorted[lround(FLEET_ANCHOR_QUANTILE * (double)(count - 1))].speed;
    Norm norm = find_norm(sorted, count, anchor, margin);
    double fastest = fastest_version(fleet, classes, sorted, count);
    if (fastest > norm.centre + norm.tolerance)
        norm = find_norm(sorted, count, fastest, margin);

    double direction = fleet_figures[figure].lower_is_better ? -1 : 1;
    Group *group = alloc_zeroed(1, sizeof *group);
    *group = (Group){
        .figure = figure,
        .gpus = alloc_zeroed(count, sizeof *group->gpus),
        .count = count,
        .typical = exp(direction * norm.centre),
        .threshold = exp(direction * (norm.centre - norm.tolerance)),
    };
    for (size_t i = 0; i < count; i++) {
        group->gpus[i] = sorted[i].gpu;
        sorted[i].gpu->groups[figure] = group;
        group->slow_count += gpu_is_slow_in(sorted[i].gpu, figure);
    }
    LIST_ADD(fleet->groups, group);
}

void fleet_rank(Fleet *fleet)
{
    AUTO_FREE Classes *classes = classify(fleet);
    AUTO_FREE Sample *samples = alloc_zeroed(fleet->gpu_count, sizeof *samples);
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++) {
        const FleetFigure *about = &fleet_figures[figure];
        size_t count = 0;
        for (size_t i = 0; i < fleet->gpu_count; i++) {
            FleetGpu *gpu = &fleet->gpus[i];
            if (gpu->counts && known(gpu->values[figure]) && !gpu->waived[about->symptom])
                samples[count++] = (Sample){classes[i].likeness[about->likeness],
                                            log(figure_ratio(about, gpu->values[figure], 1)), gpu};
        }
        qsort(samples, count, sizeof *samples, compare_samples);
        for (size_t start = 0, end; start < count; start = end) {
            end = class_end(samples, start, count);
            form_group(fleet, classes, figure, samples + start, end - start);
        }
    }
}

bool gpu_is_slow_in(const FleetGpu *gpu, size_t figure)
{
    const Group *group = gpu->groups[figure];
    return group && figure_ratio(&fleet_figures[figure], gpu->values[figure], group->threshold) < 1;
}

double gpu_standing(const FleetGpu *gpu, size_t figure)
{
    const Group *group = gpu->groups[figure];
    return group ? figure_ratio(&fleet_figures[figure], gpu->values[figure], group->typical) : NAN;
}

int gpu_slowest_figure(const FleetGpu *gpu, FleetSymptom symptom)
{
    int slowest = -1;
    for (size_t figure = 0; figure < FLEET_FIGURE_COUNT; figure++)
        if (fleet_figures[figure].symptom == symptom && gpu_is_slow_in(gpu, figure) &&
            (slowest < 0 || gpu_standing(gpu, figure) < gpu_standing(gpu, (size_t)slowest)))
            slowest = (int)figure;
    return slowest;
}
