/* A GPU that is busy, but with kernels that do their work slowly. Each cause says what share of a
 * kernel's time its fix would save; docs/reference/jobs.md says where these shares come from. */
#include "diagnose/job/job.h"
#include "diagnose/program/program.h"
#include "hardware/limits.h"

#include <stdlib.h>

#define LABEL_WIDTH 48
/* A shorter product is bound by its start and by memory, not by arithmetic. */
#define LEAST_PRODUCT_SECONDS 20e-6
/* Real products reach about this much of the tensor cores' peak, against fp32's. */
#define TENSOR_EFFICIENCY 0.6
#define USUAL_TENSOR_SPEEDUP 8.0
#define HALF_THE_BYTES 0.45
#define ALIGNED_SAVING 0.8
#define CHANNELS_LAST_NORM_SAVING 0.55
#define STRIDED_COPY_SAVING 0.9
/* Less of the kernels' time than this is a stray kernel, and no trait of the job. */
#define TRACE_SHARE 0.03
#define FP64_BUSY_ACTIVITY 0.3
/* With more brief gaps than this the host is the limit, and shorter kernels only add to them. */
#define HOST_LIMITED_SHARE 0.15
#define ALIGNMENT 8
#define MOST_SIZES 3

/* What the whole of the job's work shows. */
typedef struct {
    const Job *job;
    double tensor_speedup, tf32_speedup, fp64_slowdown;
    double in_16_bits, in_32_bits, on_cuda_cores, changing_layout,
        transposing; /* shares of kernel time */
} WorkMix;

/* The seconds that a fix would save of a kernel. */
typedef double Saving(const WorkMix *mix, const KernelSum *kernel);

static bool has_trait(const KernelSum *kernel, const char *trait)
{
    return text_equal(kernel->trait, trait);
}

static bool is_product(const KernelSum *kernel)
{
    return text_has_pattern(kernel->class, CLASS_MATMUL "|" CLASS_CONVOLUTION);
}

static bool wants_tensor_cores(const KernelSum *kernel)
{
    return has_trait(kernel, TRAIT_CUDA_CORES) && !text_equal(kernel->type, NUMBERS_FP64) &&
           kernel->seconds >= LEAST_PRODUCT_SECONDS * kernel->launches;
}

/* In mixed precision the other kernels move half the bytes too. */
static double with_tensor_cores(const WorkMix *mix, const KernelSum *kernel)
{
    if (wants_tensor_cores(kernel))
        return kernel->seconds * (1 - 1 / mix->tensor_speedup);
    bool follows = text_equal(kernel->type, NUMBERS_FP32) && !has_trait(kernel, TRAIT_OPTIMIZER) &&
                   mix->on_cuda_cores >= JOB_WASTE_SHARE && mix->tensor_speedup > mix->tf32_speedup;
    return follows ? kernel->seconds * HALF_THE_BYTES : 0;
}

static double without_fp64(const WorkMix *mix, const KernelSum *kernel)
{
    if (!text_equal(kernel->type, NUMBERS_FP64))
        return 0;
    double narrower = mix->in_16_bits > mix->in_32_bits ? 4 : 2;
    if (is_product(kernel))
        narrower = fmax(narrower, fmax(mix->fp64_slowdown, mix->tf32_speedup));
    return kernel->seconds * (1 - 1 / narrower);
}

static double when_aligned(__attribute__((unused)) const WorkMix *mix, const KernelSum *kernel)
{
    return has_trait(kernel, TRAIT_MISALIGNED) ? kernel->seconds * ALIGNED_SAVING : 0;
}

static double in_better_layout(const WorkMix *mix, const KernelSum *kernel)
{
    if (has_trait(kernel, TRAIT_STRIDED))
        return mix->transposing >= JOB_TRANSPOSING_SHARE ? kernel->seconds * STRIDED_COPY_SAVING
                                                         : 0;
    if (has_trait(kernel, TRAIT_CHANNELS_FIRST))
        return mix->changing_layout >= TRACE_SHARE ? kernel->seconds * CHANNELS_LAST_NORM_SAVING
                                                   : 0;
    return has_trait(kernel, TRAIT_LAYOUT_CHANGE) ? kernel->seconds : 0;
}

static double with_fused_attention(__attribute__((unused)) const WorkMix *mix,
                                   const KernelSum *kernel)
{
    return kernel->attention_seconds;
}

/* What a narrower type or a better layout saves is not counted again. */
static double when_fused(const WorkMix *mix, const KernelSum *kernel)
{
    bool promoted = mix->in_16_bits + mix->in_32_bits >= TRACE_SHARE;
    double left =
        1 - fmax(in_better_layout(mix, kernel), promoted ? without_fp64(mix, kernel) : 0) /
                kernel->seconds;
    return kernel->fusable_seconds * left;
}

static WorkMix mix_of(const Job *job)
{
    const Device *device = job->gpu->device;
    double speedup = TENSOR_EFFICIENCY * limit_tensor(device) / limit_fp32(device);
    speedup = known(speedup) ? fmax(1, speedup) : USUAL_TENSOR_SPEEDUP;
    WorkMix mix = {.job = job,
                   .tensor_speedup = speedup,
                   .tf32_speedup =
                       limit_compute_capability(device) >= 80 ? fmax(1, speedup / 2) : 1,
                   .fp64_slowdown = limit_fp32(device) / limit_fp64(device)};
    /* Outside PyTorch, which has autocast, TF32 is the easy fix, and it has half the rate. */
    if (job->dialect != IN_PYTORCH && mix.tf32_speedup > 1)
        mix.tensor_speedup = mix.tf32_speedup;
    FOR_EACH(kernel, job->run->work.kernels) {
        double share = kernel.seconds / job->run->work.kernel_seconds;
        mix.in_16_bits += text_has_pattern(kernel.type, NUMBERS_BF16 "|" NUMBERS_FP16) ? share : 0;
        mix.in_32_bits += text_has_pattern(kernel.type, NUMBERS_FP32 "|" NUMBERS_TF32) ? share : 0;
        mix.on_cuda_cores += wants_tensor_cores(&kernel) ? share : 0;
        mix.changing_layout += has_trait(&kernel, TRAIT_LAYOUT_CHANGE) ? share : 0;
        mix.transposing += has_trait(&kernel, TRAIT_STRIDED) ? share : 0;
    }
    return mix;
}

/* Kernels that overlap share their time. */
static double as_step_time(const Job *job, double kernel_seconds)
{
    const ProgramRun *run = job->run;
    double seconds = kernel_seconds * fmin(1, run->step.busy_seconds / run->work.kernel_seconds);
    bool host_limited = run->idle.brief_seconds >= HOST_LIMITED_SHARE * job->seconds;
    return host_limited ? fmin(seconds, run->idle.waits.seconds) : seconds;
}

static Finding *find_waste(const WorkMix *mix, CauseId cause, Saving *saving, double warning_share,
                           const char *summary)
{
    const Job *job = mix->job;
    double saved = 0, seconds = 0, most = 0;
    const char *worst = NULL;
    FOR_EACH(kernel, job->run->work.kernels) {
        double own = fmax(0, saving(mix, &kernel));
        saved += own;
        seconds += cause == CAUSE_UNFUSED_ATTENTION || own == 0 ? own : kernel.seconds;
        worst = kernel.name && own > most ? kernel.name : worst;
        most = kernel.name ? fmax(most, own) : most;
    }
    Finding *finding = job_find(job, cause, as_step_time(job, saved), warning_share, "%s", summary);
    if (!finding)
        return NULL;
    AUTO_FREE char *label = program_kernel_label(worst, LABEL_WIDTH);
    finding_evidence(finding, "Such kernels take %.0f%% of the kernels' time%s%s.",
                     fmin(100, 100 * seconds / job->run->work.kernel_seconds),
                     worst ? ", above all " : "", label);
    FOR_EACH(kernel, job->run->work.kernels)
        where_add_all(finding, kernel.where, saving(mix, &kernel));
    where_settle(finding);
    return finding;
}

static void judge_tensor_cores(const WorkMix *mix)
{
    const Job *job = mix->job;
    /* GeForce cards of Turing's 16 series have none, and so the limit must be known or the card
     * later. */
    if (!known(limit_tensor(job->gpu->device)) && limit_compute_capability(job->gpu->device) < 80 &&
        limit_compute_capability(job->gpu->device) != 70 && mix->on_cuda_cores > 0) {
        diagnosis_not_checked(job->gpu->diagnosis, CAUSE_TENSOR_CORES_UNUSED, job->gpu->index,
                              "the card is not known to have them");
        return;
    }
    Finding *finding =
        find_waste(mix, CAUSE_TENSOR_CORES_UNUSED, with_tensor_cores, JOB_WASTE_SHARE,
                   "its matrix products run in fp32, without the tensor cores");
    if (!finding)
        return;
    if (known(job->use->tensor_activity))
        finding_evidence(finding, "The tensor cores are active %.0f%% of the time.",
                         100 * job->use->tensor_activity);
    finding_evidence(finding, "The fix rounds more coarsely, so check the results.");
    job_fix(finding, job->dialect, FIX_MIXED_PRECISION);
}

static void judge_precision(const WorkMix *mix)
{
    const Job *job = mix->job;
    bool by_accident = job->run->work.trains || mix->in_16_bits + mix->in_32_bits >= TRACE_SHARE;
    double named = 0, in_products = 0;
    FOR_EACH(kernel, job->run->work.kernels) {
        named += without_fp64(mix, &kernel);
        in_products += is_product(&kernel) ? without_fp64(mix, &kernel) : 0;
        by_accident |= text_has_pattern(kernel.name, "float32_float64|float64_float32");
    }
    Finding *finding;
    /* The names of a job's own kernels seldom show their type. */
    if (job->use->fp64_activity >= FP64_BUSY_ACTIVITY && named < JOB_NOTE_SHARE * job->seconds) {
        finding = job_find(
            job, CAUSE_DOUBLE_PRECISION,
            job->seconds * job->use->fp64_activity * (1 - 1 / fmax(2, mix->fp64_slowdown)),
            INFINITY, "the fp64 units are busy %.0f%% of the time", 100 * job->use->fp64_activity);
        FOR_EACH(kernel, job->run->work.kernels)
            if (finding)
                where_add_all(finding, kernel.where, kernel.seconds);
        if (finding)
            where_settle(finding);
    } else {
        finding =
            find_waste(mix, CAUSE_DOUBLE_PRECISION, without_fp64,
                       by_accident ? JOB_WASTE_SHARE : INFINITY, "kernels work on 64-bit numbers");
    }
    if (!finding)
        return;
    if (mix->tf32_speedup > fmax(2, mix->fp64_slowdown) &&
        in_products >= JOB_NOTE_SHARE * job->seconds)
        finding_evidence(
            finding, "This card is fast at fp64 products, so they gain only in TF32 or 16 bits.");
    finding_evidence(finding,
                     "The fix changes the arithmetic, and much scientific code needs fp64.");
    job_fix(finding, job->dialect, FIX_SINGLE_PRECISION);
}

static void name_odd_sizes(const Job *job, Finding *finding)
{
    AUTO_STRINGS Strings sizes = {0};
    FOR_EACH(product, job->run->products) {
        const double sides[] = {product.m, product.n, product.k};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            if (sides[i] > ALIGNMENT && fmod(sides[i], ALIGNMENT) > 0 && sizes.count < MOST_SIZES) {
                AUTO_FREE char *size =
                    text_format("%.0f (pad to %.0f)", sides[i], 64 * ceil(sides[i] / 64));
                strings_add_once(&sizes, size);
            }
    }
    AUTO_FREE char *list = strings_join(&sizes, ", ");
    if (sizes.count > 0)
        finding_evidence(finding, "%s not a multiple of %d: %s.",
                         sizes.count > 1 ? "These sizes are" : "This size is", ALIGNMENT, list);
}

void job_judge_waste(const Job *job)
{
    WorkMix mix = mix_of(job);
    judge_tensor_cores(&mix);
    judge_precision(&mix);
    Finding *finding = find_waste(&mix, CAUSE_MISALIGNED_SHAPES, when_aligned, JOB_WASTE_SHARE,
                                  "odd sizes force its matrix products onto slow kernels");
    if (finding) {
        name_odd_sizes(job, finding);
        job_fix(finding, job->dialect, FIX_PAD_SIZES);
    }
    bool transposes =
        mix.transposing > mix.changing_layout && mix.transposing >= JOB_TRANSPOSING_SHARE;
    if ((finding = find_waste(
             &mix, CAUSE_MEMORY_LAYOUT, in_better_layout, JOB_WASTE_SHARE,
             transposes
                 ? "tensors are copied only to reorder them"
                 : "its images are channels-first, and the convolutions need channels-last")))
        job_fix(finding, job->dialect, transposes ? FIX_KEEP_ORDER : FIX_CHANNELS_LAST);
    if ((finding = find_waste(&mix, CAUSE_UNFUSED_ATTENTION, with_fused_attention, JOB_WASTE_SHARE,
                              "attention writes its scores to memory, and reads them back")))
        job_fix(finding, job->dialect, FIX_FUSED_ATTENTION);
    if ((finding = find_waste(&mix, CAUSE_UNFUSED_KERNELS, when_fused, JOB_FUSION_SHARE,
                              "simple operations run one kernel at a time, each through memory"))) {
        finding_evidence(finding, "They come in chains of %.0f on average.",
                         job->run->work.chained_launches / job->run->work.chains);
        job_fix(finding, job->dialect, FIX_FUSE);
    }
}
