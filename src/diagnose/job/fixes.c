/* A fix in the words of the job's own library. */
#include "diagnose/job/job.h"

static const char *const fixes[][DIALECTS] = {
#define FIX(id, ...) [id] = {__VA_ARGS__},
#include "diagnose/job/fixes.def"
#undef FIX
};

static const struct {
    Dialect dialect;
    const char *library, *kernels;
} dialects[] = {
    {IN_PYTORCH, LIBRARY_PYTORCH, "at::native|^triton_???_fused"},
    {IN_JAX, LIBRARY_JAX, "_fusion|^wrapped_"},
    {IN_CUPY, LIBRARY_CUPY, "^cupy"},
};

/* A job may load several libraries, as JAX jobs do PyTorch for its data loader. */
Dialect job_dialect(const ProgramRun *run)
{
    Dialect best = run->python_version ? IN_PYTHON : IN_CUDA;
    double most = -1;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        bool loaded = false;
        FOR_EACH(library, run->libraries)
            loaded |= text_equal(library.name, dialects[i].library);
        double seconds = 0;
        FOR_EACH(kernel, run->work.kernels)
            seconds +=
                loaded && text_has_pattern(kernel.name, dialects[i].kernels) ? kernel.seconds : 0;
        if (loaded && seconds > most) {
            most = seconds;
            best = dialects[i].dialect;
        }
    }
    return best;
}

void job_fix(Finding *finding, Dialect dialect, FixId fix)
{
    const char *const *words = fixes[fix];
    finding_fix(finding, "%s",
                words[dialect]
                    ?: dialect != IN_CUDA && words[IN_PYTHON] ? words[IN_PYTHON]
                                                              : words[IN_CUDA]);
}
