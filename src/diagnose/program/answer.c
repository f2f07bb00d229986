/* The card or the code: leads with the finding that costs a watched program most. */
#include "diagnose/program/program.h"

/* Waivers are applied after all families have judged. */
static bool is_waived(const Report *report, const Finding *finding)
{
    FOR_EACH(waiver, report->waivers)
        if (text_equal(waiver.cause, finding_cause_id(finding)) &&
            (waiver.device == NO_DEVICE ||
             (finding->devices.count == 1 && finding->devices.items[0] == waiver.device)))
            return true;
    return false;
}

static double weight_of(const Finding *finding)
{
    if (finding->severity == SEVERITY_FAULT)
        return INFINITY;
    return known(finding->gain_seconds) ? finding->gain_seconds : 0;
}

static const Finding *dearest(const Report *report, const Diagnosis *diagnosis, double steady)
{
    const Finding *best = NULL;
    FOR_EACH(finding, diagnosis->findings) {
        bool slight = finding->severity == SEVERITY_WARNING &&
                      finding->gain_seconds < PROGRAM_LEAST_CARD_SHARE * steady;
        if (finding->severity != SEVERITY_NOTE && !slight && !is_waived(report, finding) &&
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

/* The GPU with the longest steady part speaks for a run in which nothing was found. */
static const GpuUse *main_use(const ProgramRun *program)
{
    const GpuUse *best = NULL;
    for (size_t i = 0; i < program->gpus.count; i++)
        if (!best || program->gpus.items[i].steady_seconds > best->steady_seconds)
            best = &program->gpus.items[i];
    return best;
}

static void answer_without_gpu(const ProgramRun *program, Diagnosis *diagnosis)
{
    bool started_cuda = program->cuda_processes > 0;
    if (program->trace_gap.message)
        text_assign(&diagnosis->answer, "No GPU was seen in use by the program.");
    else if (started_cuda)
        text_assign(&diagnosis->answer, "The program started CUDA, but no GPU work was seen.");
    else
        text_assign(&diagnosis->answer, "The program did not start CUDA.");
    if (!started_cuda)
        text_assign(&diagnosis->next_step,
                    "If it should have used a GPU, try `gpuwhy check`. Put `gpuwhy run` inside "
                    "any container, srun, sudo or ssh, not around it.");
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

void program_answer(const Report *report, const ProgramRun *program, Diagnosis *diagnosis)
{
    const GpuUse *use = main_use(program);
    if (!use) {
        answer_without_gpu(program, diagnosis);
        return;
    }
    const Finding *finding = dearest(report, diagnosis, use->steady_seconds);
    AUTO_FREE char *answer = NULL;
    if (finding) {
        AUTO_FREE char *gpus = indices_describe(&finding->devices);
        bool name_gpus = report->devices.count > 1 && *gpus;
        answer = text_format("%s: %s%s%s%s.", side_of(finding), name_gpus ? "on " : "",
                             name_gpus ? gpus : "", name_gpus ? ", " : "", finding->summary);
    } else {
        answer = answer_without_finding(use, diagnosis);
        if (use->launches > 0 && diagnosis->judged.count > 0)
            text_assign(&diagnosis->next_step,
                        "Profile the top kernels with Nsight Compute, or sweep them with `gpuwhy "
                        "tune`. `gpuwhy check` measures the card itself.");
    }
    text_assign(&diagnosis->answer, answer);
}
