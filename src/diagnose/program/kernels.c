/* The launch shapes of a watched program's kernels. */
#include "diagnose/program/program.h"
#include "hardware/occupancy.h"

#include <ctype.h>
#include <string.h>

#define KERNELS_SHOWN 3
#define MOST_SUMMED 64
#define LABEL_WIDTH 48
#define WARP_THREADS 32

/* How well a kernel's launches fill the GPU. */
typedef struct {
    KernelLaunches kernel;
    bool tiled;       /* it trades threads for registers or shared memory, on purpose */
    double sm_share;  /* of the SMs that get a block */
    double occupancy; /* of the thread slots on those SMs */
} KernelFill;

/* The kernels with one kind of fault. */
typedef struct {
    double seconds, gain, worst_gain;
    KernelFill worst;
} WastefulKernels;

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
static double concurrency(const GpuUse *use)
{
    return fmax(1, use->launch_seconds / use->kernel_seconds);
}

static KernelFill fill_of(const Subject *gpu, const GpuUse *use, KernelLaunches kernel)
{
    KernelFill fill = {.kernel = kernel, .occupancy = NAN};
    fill.tiled = kernel.registers >= PROGRAM_TILED_REGISTERS ||
                 kernel.shared_bytes >= (double)PROGRAM_TILED_SHARED_BYTES * kernel.threads;
    double per_sm = kernel.blocks * concurrency(use) / fact_number(gpu->facts, FACT_SM_COUNT);
    fill.sm_share = per_sm > 1 ? 1 : per_sm;
    Occupancy room =
        occupancy_of(gpu->facts, kernel.threads, kernel.registers, kernel.shared_bytes);
    if (room.blocks > 0 && per_sm > 0)
        fill.occupancy = fmin(room.blocks, fmax(1, per_sm)) * kernel.threads /
                         ((double)room.max_warps * WARP_THREADS);
    return fill;
}

static void add_fault(const GpuUse *use, WastefulKernels *wasteful, KernelFill fill,
                      double efficiency)
{
    double seconds = fill.kernel.seconds / concurrency(use), gain = seconds * (1 - efficiency);
    wasteful->seconds += seconds;
    wasteful->gain += gain;
    if (gain > wasteful->worst_gain) {
        wasteful->worst_gain = gain;
        wasteful->worst = fill;
    }
}

/* Kernels are summed over the whole run, and shares are of its steady part. */
static double steady_part(const GpuUse *use, double seconds)
{
    double all = use->all_kernel_seconds;
    double steady = use->launch_seconds + use->communication_seconds;
    return seconds * fmin(1, steady / all);
}

static Finding *conclude(const Subject *gpu, const GpuUse *use, CauseId cause,
                         const WastefulKernels *wasteful, const char *fault)
{
    double percent = use_percent(use, steady_part(use, wasteful->seconds));
    double gain = steady_part(use, wasteful->gain);
    if (!(gain >= PROGRAM_SHAPE_SHARE * use->steady_seconds)) {
        subject_rule_out(gpu, cause, "GPU %d spent %.0f%% of its time in kernels that %s.",
                         gpu->index, percent, fault);
        return NULL;
    }
    Finding *finding = subject_find(gpu, cause, SEVERITY_WARNING,
                                    "%.0f%% of the time goes to kernels that %s", percent, fault);
    finding->gain_seconds = gain;
    return finding;
}

static void conclude_small_grid(const Subject *gpu, const GpuUse *use,
                                const WastefulKernels *wasteful)
{
    Finding *finding =
        conclude(gpu, use, CAUSE_SMALL_GRID, wasteful, "leave most SMs without work");
    if (!finding)
        return;
    double sms = fact_number(gpu->facts, FACT_SM_COUNT);
    AUTO_FREE char *label = program_kernel_label(wasteful->worst.kernel.name, LABEL_WIDTH);
    finding_evidence(finding, "%s has %.0f block%s for %.0f SMs, and a block runs on one SM.",
                     label, wasteful->worst.kernel.blocks,
                     wasteful->worst.kernel.blocks == 1 ? "" : "s", sms);
    finding_fix(finding,
                "Split the work into at least %.0f blocks, better several times that, or batch "
                "more of it into one launch.",
                sms);
}

static void conclude_low_occupancy(const Subject *gpu, const GpuUse *use,
                                   const WastefulKernels *wasteful)
{
    Finding *finding =
        conclude(gpu, use, CAUSE_LOW_OCCUPANCY, wasteful, "keep few threads on each SM");
    if (!finding)
        return;
    const KernelFill *worst = &wasteful->worst;
    AUTO_FREE char *label = program_kernel_label(worst->kernel.name, LABEL_WIDTH);
    finding_evidence(finding,
                     "%s, in %.0f blocks of %d threads, fills %.0f%% of an SM's thread slots: too "
                     "few to hide the wait for memory.",
                     label, worst->kernel.blocks, worst->kernel.threads, 100 * worst->occupancy);
    finding_fix(finding, "Use blocks of 128 to 256 threads, several for each SM. `gpuwhy tune` "
                         "finds the best size.");
}

void program_judge_kernels(const Subject *gpu, const GpuUse *use)
{
    WastefulKernels small = {0}, sparse = {0};
    bool sms_known = fact_number(gpu->facts, FACT_SM_COUNT) > 0;
    bool slots_known = sms_known && occupancy_of(gpu->facts, WARP_THREADS, -1, -1).blocks > 0;
    FOR_EACH(kernel, use->kernels) {
        KernelFill fill = fill_of(gpu, use, kernel);
        if (kernel.communicates ||
            !(kernel.seconds / kernel.launches >= PROGRAM_SHORT_KERNEL_SECONDS))
            continue;
        if (fill.sm_share <= PROGRAM_SMALL_GRID_SHARE)
            add_fault(use, &small, fill, fill.sm_share);
        else if (!fill.tiled && fill.occupancy < PROGRAM_LOW_OCCUPANCY)
            add_fault(use, &sparse, fill, fill.occupancy / PROGRAM_ENOUGH_OCCUPANCY);
    }
    if (sms_known)
        conclude_small_grid(gpu, use, &small);
    else
        diagnosis_not_checked(gpu->diagnosis, CAUSE_SMALL_GRID, gpu->index, "SMs not known");
    if (slots_known)
        conclude_low_occupancy(gpu, use, &sparse);
    else
        diagnosis_not_checked(gpu->diagnosis, CAUSE_LOW_OCCUPANCY, gpu->index, "SMs not known");
}

/* All launches of the longest kernel not yet `listed`, with the shape that took longest. */
static KernelLaunches next_kernel(const GpuUse *use, const Strings *listed, double *shapes)
{
    KernelLaunches best = {0};
    FOR_EACH(first, use->kernels) {
        if (first_position == MOST_SUMMED)
            break;
        if (!first.name || strings_contain(listed, first.name))
            continue;
        KernelLaunches sum = first;
        double count = 1;
        for (size_t i = first_position + 1; i < use->kernels.count; i++)
            if (text_equal(use->kernels.items[i].name, first.name)) {
                sum.launches += use->kernels.items[i].launches;
                sum.seconds += use->kernels.items[i].seconds;
                count++;
            }
        if (!best.name || sum.seconds > best.seconds) {
            best = sum;
            *shapes = count;
        }
    }
    return best;
}

void program_list_kernels(const Subject *gpu, const GpuUse *use)
{
    if (use->kernels.count == 0)
        return;
    Insight *insight = diagnosis_insight(gpu->diagnosis, TOPIC_KERNELS, gpu->index);
    AUTO_STRINGS Strings listed = {0};
    double shapes = 1;
    for (KernelLaunches kernel;
         listed.count < KERNELS_SHOWN && (kernel = next_kernel(use, &listed, &shapes)).name;) {
        strings_add(&listed, kernel.name);
        json_t *row = json_object();
        AUTO_FREE char *label = program_kernel_label(kernel.name, KERNEL_LABEL_WIDTH);
        member_set_text(row, "label", label);
        member_set_number(row, KERNEL_LAUNCHES, kernel.launches);
        member_set_number(row, KERNEL_BLOCKS, kernel.blocks);
        member_set_number(row, KERNEL_THREADS, kernel.threads);
        member_set_number(row, "shapes", shapes > 1 ? shapes : NAN);
        member_set_number(row, "mean_seconds", kernel.seconds / kernel.launches);
        member_set_number(row, "share", kernel.seconds / use->all_kernel_seconds);
        member_set_number(row, "occupancy", fill_of(gpu, use, kernel).occupancy);
        member_append(insight->details, "kernels", row);
    }
}
