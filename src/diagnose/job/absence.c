/* Why a job that could have used a GPU did not. */
#include "diagnose/job/job.h"

static const char *start_failure(int error)
{
    static const struct {
        int error;
        const char *meaning;
    } meanings[] = {
        {34, "it loaded the toolkit's stub of the driver"},
        {35, "the driver is too old for it"},
        {100, "it found no GPU"},
        {101, "CUDA_VISIBLE_DEVICES is not valid"},
        {802, "the fabric manager is not running"},
        {803, "the driver's library and its kernel module do not match"},
        {804, "this GPU cannot use the forward-compatible driver"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].error == error)
            return meanings[i].meaning;
    return "the driver refused";
}

static bool lacks_cuda(const ProgramRun *run)
{
    bool lacks = run->libraries.count > 0;
    FOR_EACH(library, run->libraries)
        lacks &= !library.cuda_loaded;
    return lacks;
}

/* Most users of Numba compile for the CPU on purpose. */
static bool has_gpu_library(const ProgramRun *run)
{
    bool has = false;
    FOR_EACH(library, run->libraries)
        has |= !text_equal(library.name, LIBRARY_NUMBA);
    return has;
}

void job_judge_absence(RuleContext *context, const ProgramRun *run)
{
    double computing = 0;
    FOR_EACH(spot, run->host)
        computing += text_equal(spot.activity, ACTIVITY_IMPORTING) ? 0 : spot.seconds;
    bool tried = run->cuda_processes > 0, busy = computing >= JOB_LEAST_CPU_SECONDS;
    bool blocked = run->gpus_hidden || run->cuda_start_error || lacks_cuda(run);
    if (!(tried || has_gpu_library(run)) || run->profiler ||
        !(blocked ||
          (busy && run->gpus_present > 0 && !run->trace_gap.message && run->libraries.count > 0)))
        return;
    /* On a machine without a GPU, or in a script that only imports, nothing is lost. */
    bool costly = run->cuda_start_error || (run->gpus_present > 0 && (busy || run->exit_status));
    Finding *finding = diagnosis_find(context->diagnosis, CAUSE_CPU_FALLBACK,
                                      costly ? SEVERITY_WARNING : SEVERITY_NOTE, NO_DEVICE,
                                      "the job computes on the CPU, and gives the GPU no work");
    if (run->gpus_hidden) {
        finding_reword(finding, "CUDA_VISIBLE_DEVICES hides every GPU from the job");
        finding_fix(finding, "Unset CUDA_VISIBLE_DEVICES, or ask the scheduler for a GPU.");
    } else if (run->cuda_start_error) {
        finding_reword(finding, "the job could not start CUDA");
        finding_evidence(finding, "cuInit failed with error %d: %s.", run->cuda_start_error,
                         start_failure(run->cuda_start_error));
        finding_fix(
            finding,
            "Run `gpuwhy check` in the same place, which says what is wrong with the driver.");
    } else if (blocked) {
        finding_reword(finding, "the job's library has no CUDA part, so it runs on the CPU");
        job_fix(finding, job_dialect(run), FIX_CUDA_BUILD);
    } else {
        job_fix(finding, job_dialect(run), FIX_MOVE_MODEL);
    }
    if (busy)
        finding_evidence(finding, "Its main thread computed for %s.", text_seconds(computing).text);
    FOR_EACH(spot, run->host)
        if (busy && !text_equal(spot.activity, ACTIVITY_IMPORTING))
            where_add(finding, spot.place, spot.seconds);
    where_settle(finding);
}
