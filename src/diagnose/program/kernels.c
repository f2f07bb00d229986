/* The launch shapes of a watched program's kernels. */
#include "diagnose/program/program.h"
#include "hardware/occupancy.h"

#include <ctype.h>
#include <string.h>

#define KERNELS_SHOWN 3
#define LABEL_WIDTH 48
#define WARP_THREADS 32

typedef struct {
    const char *name;
    double seconds, launches, blocks;
    int threads;
    bool tiled, communicates;
    double sm_share;  /* of the SMs that get a block */
    double occupancy; /* of the thread slots on those SMs */
} Shape;

/* The kernels with one kind of fault. */
typedef struct {
    double seconds, gain, worst_gain;
    Shape worst;
} Faulty;

char *program_kernel_label(const char *name, int width)
{
    static const char anonymous[] = "(anonymous namespace)::";
    Text label = {0};
    for (const char *rest = name ? name : ""; *rest && label.length <= (size_t)width;) {
        size_t word = 0;
        while (isalnum((unsigned char)rest[word]) || rest[word] == '_')
            word++;
        if (text_starts_with(rest, anonymous)) {
            rest += strlen(anonymous);
        } else if (word > 0 && text_starts_with(rest + word, "::")) {
            rest += word + 2;
        } else {
            text_add_bytes(&label, rest, word ? word : 1);
            rest += word ? word : 1;
        }
    }
    AUTO_FREE char *whole = text_take(&label);
    AUTO_FREE char *cut = strlen(whole) > (size_t)width
                              ? text_format("%.*s...", width - (int)strlen("..."), whole)
                              : text_copy(whole);
    return text_printable(cut);
}

/* How many kernels run at once, on average, when any does. */
static double concurrency(const Use *use)
{
    return fmax(1, use_number(use, USE_LAUNCH_SECONDS) / use_number(use, USE_KERNEL_SECONDS));
}

static Shape shape_of(const Use *use, const Facts *kernel)
{
    int registers = member_int(kernel, KERNEL_REGISTERS, -1);
    int shared_bytes = member_int(kernel, KERNEL_SHARED_BYTES, -1);
    Shape shape = {.name = member_text(kernel, KERNEL_NAME),
                   .seconds = member_number(kernel, KERNEL_SECONDS),
                   .launches = member_number(kernel, KERNEL_LAUNCHES),
                   .blocks = member_number(kernel, KERNEL_BLOCKS),
                   .threads = member_int(kernel, KERNEL_THREADS, 0),
                   .communicates = member_is_true(kernel, KERNEL_COMMUNICATES),
                   .occupancy = NAN};
    shape.tiled = registers >= PROGRAM_TILED_REGISTERS ||
                  shared_bytes >= (double)PROGRAM_TILED_SHARED_BYTES * shape.threads;
    double per_sm =
        shape.blocks * concurrency(use) / fact_number(use->device->facts, FACT_SM_COUNT);
    shape.sm_share = per_sm > 1 ? 1 : per_sm;
    Occupancy room = occupancy_of(use->device->facts, shape.threads, registers, shared_bytes);
    if (room.blocks > 0 && per_sm > 0)
        shape.occupancy = fmin(room.blocks, fmax(1, per_sm)) * shape.threads /
                          ((double)room.max_warps * WARP_THREADS);
    return shape;
}

static void add_fault(const Use *use, Faulty *faulty, Shape shape, double efficiency)
{
    double seconds = shape.seconds / concurrency(use), gain = seconds * (1 - efficiency);
    faulty->seconds += seconds;
    faulty->gain += gain;
    if (gain > faulty->worst_gain) {
        faulty->worst_gain = gain;
        faulty->worst = shape;
    }
}

/* Kernels are summed over the whole run, and shares are of its steady part. */
static double steady_part(const Use *use, double seconds)
{
    double all = use_number(use, USE_ALL_KERNEL_SECONDS);
    double steady =
        use_number(use, USE_LAUNCH_SECONDS) + use_number(use, USE_COMMUNICATION_SECONDS);
    return seconds * fmin(1, steady / all);
}

static Finding *conclude(const Use *use, CauseId cause, const Faulty *faulty, const char *fault)
{
    double percent = use_percent(use, steady_part(use, faulty->seconds));
    double gain = steady_part(use, faulty->gain);
    if (!(gain >= PROGRAM_SHAPE_SHARE * use->steady)) {
        diagnosis_rule_out(use->diagnosis, cause, use->index,
                           "GPU %d spent %.0f%% of its time in kernels that %s.", use->index,
                           percent, fault);
        return NULL;
    }
    Finding *finding = diagnosis_find(use->diagnosis, cause, SEVERITY_WARNING, use->index,
                                      "%.0f%% of the time goes to kernels that %s", percent, fault);
    finding->gain_seconds = gain;
    return finding;
}

static void conclude_small_grid(const Use *use, const Faulty *faulty)
{
    Finding *finding = conclude(use, CAUSE_SMALL_GRID, faulty, "leave most SMs without work");
    if (!finding)
        return;
    double sms = fact_number(use->device->facts, FACT_SM_COUNT);
    AUTO_FREE char *label = program_kernel_label(faulty->worst.name, LABEL_WIDTH);
    finding_evidence(finding, "%s has %.0f block%s for %.0f SMs, and a block runs on one SM.",
                     label, faulty->worst.blocks, faulty->worst.blocks == 1 ? "" : "s", sms);
    finding_fix(finding,
                "Split the work into at least %.0f blocks, better several times that, or batch "
                "more of it into one launch.",
                sms);
}

static void conclude_low_occupancy(const Use *use, const Faulty *faulty)
{
    Finding *finding = conclude(use, CAUSE_LOW_OCCUPANCY, faulty, "keep few threads on each SM");
    if (!finding)
        return;
    const Shape *worst = &faulty->worst;
    AUTO_FREE char *label = program_kernel_label(worst->name, LABEL_WIDTH);
    finding_evidence(finding,
                     "%s, in %.0f blocks of %d threads, fills %.0f%% of an SM's thread slots: too "
                     "few to hide the wait for memory.",
                     label, worst->blocks, worst->threads, 100 * worst->occupancy);
    finding_fix(finding, "Use blocks of 128 to 256 threads, several for each SM. `gpuwhy tune` "
                         "finds the best size.");
}

void program_judge_kernels(const Use *use)
{
    const json_t *kernels = json_object_get(use->facts, USE_KERNELS);
    Faulty small = {0}, sparse = {0};
    bool sms_known = fact_number(use->device->facts, FACT_SM_COUNT) > 0;
    bool slots_known =
        sms_known && occupancy_of(use->device->facts, WARP_THREADS, -1, -1).blocks > 0;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        Shape shape = shape_of(use, json_array_get(kernels, i));
        if (shape.communicates || !(shape.seconds / shape.launches >= PROGRAM_SHORT_KERNEL_SECONDS))
            continue;
        if (shape.sm_share <= PROGRAM_SMALL_GRID_SHARE)
            add_fault(use, &small, shape, shape.sm_share);
        else if (!shape.tiled && shape.occupancy < PROGRAM_LOW_OCCUPANCY)
            add_fault(use, &sparse, shape, shape.occupancy / PROGRAM_ENOUGH_OCCUPANCY);
    }
    if (sms_known)
        conclude_small_grid(use, &small);
    else
        diagnosis_not_checked(use->diagnosis, CAUSE_SMALL_GRID, use->index, "SMs not known");
    if (slots_known)
        conclude_low_occupancy(use, &sparse);
    else
        diagnosis_not_checked(use->diagnosis, CAUSE_LOW_OCCUPANCY, use->index, "SMs not known");
}

void program_list_kernels(const Use *use)
{
    const json_t *kernels = json_object_get(use->facts, USE_KERNELS);
    if (json_array_size(kernels) == 0)
        return;
    Insight *insight = diagnosis_insight(use->diagnosis, TOPIC_KERNELS, use->index);
    for (size_t i = 0; i < json_array_size(kernels) && i < KERNELS_SHOWN; i++) {
        Shape shape = shape_of(use, json_array_get(kernels, i));
        json_t *row = json_object();
        AUTO_FREE char *label = program_kernel_label(shape.name, KERNEL_LABEL_WIDTH);
        member_set_text(row, "label", label);
        member_set_number(row, KERNEL_LAUNCHES, shape.launches);
        member_set_number(row, KERNEL_BLOCKS, shape.blocks);
        member_set_number(row, KERNEL_THREADS, shape.threads);
        member_set_number(row, "mean_seconds", shape.seconds / shape.launches);
        member_set_number(row, "share", shape.seconds / use_number(use, USE_ALL_KERNEL_SECONDS));
        member_set_number(row, "occupancy", shape.occupancy);
        member_append(insight->details, "kernels", row);
    }
}
