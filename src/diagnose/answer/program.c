/* The card or the code: leads with the finding that costs a watched program most. */
#include "model/sections/program.h"
#include "diagnose/answer/answer.h"
#include "diagnose/thresholds.h"

static double weight_of(const Finding *finding)
{
    if (finding->severity == SEVERITY_FAULT)
        return INFINITY;
    return known(finding->gain_seconds) ? finding->gain_seconds : 0;
}

static const Finding *costliest(const Diagnosis *diagnosis, double steady)
{
    const Finding *best = NULL;
    FOR_EACH(finding, diagnosis->findings) {
        bool slight = finding->severity == SEVERITY_WARNING &&
                      finding->gain_seconds < PROGRAM_LEAST_CARD_SHARE * steady;
        bool of_comparison = cause_catalog[finding->cause].family == FAMILY_FLEET;
        if (finding->severity != SEVERITY_NOTE && !slight && !of_comparison &&
            (!best || weight_of(finding) > weight_of(best)))
            best = finding;
    }
    return best;
}

static const char *side_of(const Finding *finding)
{
    CauseFamily family = cause_catalog[finding->cause].family;
    if (finding->cause == CAUSE_PAGEABLE_MEMORY || family == FAMILY_PROGRAM)
        return "The code";
    return family == FAMILY_HOST ? "The card's host" : "The card";
}

/* The answer is about the GPU with the longest steady part. */
static const GpuUse *main_use(const ProgramRun *program)
{
    const GpuUse *best = NULL;
    for (size_t i = 0; i < program->gpus.count; i++)
        if (!best || program->gpus.items[i].steady_seconds > best->steady_seconds)
            best = &program->gpus.items[i];
    return best;
}

static const char *answer_without_gpu(const ProgramRun *program)
{
    if (program->trace_gap.message)
        return "No GPU was seen in use by the program.";
    return program->cuda_processes > 0 ? "The program started CUDA, but no GPU work was seen."
                                       : "The program did not start CUDA.";
}

static char *answer_without_finding(const GpuUse *use, const Diagnosis *diagnosis)
{
    double steady = use->steady_seconds;
    double kernels = use->kernel_seconds;
    if (!known(kernels))
        return text_copy("Not settled: NVML shows no cause, and there is no trace of the code.");
    if (!(steady >= PROGRAM_LEAST_SECONDS))
        return text_format("Too little to judge: the GPU's work was over in %s.",
                           text_seconds(steady).text);
    if (!indices_contain(&diagnosis->judged, use->device))
        return text_copy("Not settled: no cause was found, but part of the trace is missing.");
    return text_format("The code, if anything: %s, and the GPU runs kernels %.0f%% of the time. "
                       "Their efficiency was not measured.",
                       use->readings > 0 ? "the card's state did not hold it back"
                                         : "the card's state was not read",
                       100 * kernels / steady);
}

char *answer_program(const RuleContext *context)
{
    AUTO_PROGRAM_RUN ProgramRun program = program_run_of(context->report);
    const GpuUse *use = main_use(&program);
    if (!use)
        return program.recorded ? text_copy(answer_without_gpu(&program)) : NULL;
    const Finding *finding = costliest(context->diagnosis, use->steady_seconds);
    if (!finding)
        return answer_without_finding(use, context->diagnosis);
    AUTO_FREE char *gpus = indices_describe(&finding->devices);
    if (context->report->devices.count > 1 && *gpus)
        return text_format("%s: on %s, %s.", side_of(finding), gpus, finding->summary);
    return text_format("%s: %s.", side_of(finding), finding->summary);
}

char *next_step_for_program(const RuleContext *context)
{
    AUTO_PROGRAM_RUN ProgramRun program = program_run_of(context->report);
    const GpuUse *use = main_use(&program);
    if (program.recorded && !use && !(program.cuda_processes > 0))
        return text_copy(
            "If it should have used a GPU, try `gpuwhy check`. Put `gpuwhy run` inside "
            "any container, srun, sudo or ssh, not around it.");
    if (use && use->launches > 0 && context->diagnosis->judged.count > 0 &&
        !costliest(context->diagnosis, use->steady_seconds))
        return text_copy("Profile the top kernels with Nsight Compute, or sweep them with `gpuwhy "
                         "tune`. `gpuwhy check` measures the card itself.");
    return NULL;
}
