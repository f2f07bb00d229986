#include "source/tune/sweep.h"

#include "source/tune/agreement.h"

#include <limits.h>
#include <stdlib.h>

#define REMATCH_SECONDS 0.3
#define MOST_REMATCH_ROUNDS 41

void sweep_describe(Report *report, const TunePlan *plan, const KernelFile *source)
{
    json_t *section = report_section(report, TUNE_SECTION);
    double read = 0, written = 0;
    member_set_text(section, "file", plan->path);
    member_set_text(section, "language", kernel_file_language_name(source));
    member_set_number(section, plan->blocks ? "blocks" : "total_threads",
                      plan->blocks ? plan->blocks : plan->total_threads);
    member_append(section, "arguments", NULL);
    FOR_EACH(argument, plan->arguments)
        member_append(section, "arguments", value_of_text(argument));
    FOR_EACH(spec, plan->specs) {
        read += spec.role == ROLE_IN || spec.role == ROLE_INOUT ? spec_bytes(&spec) : 0;
        written += spec_is_output(&spec) ? spec_bytes(&spec) : 0;
    }
    member_set_number(section, "bytes_read", read);
    member_set_number(section, "bytes_written", written);
    member_set_number(section, "tolerance", plan->tolerance);
}

static Indices sizes_to_try(const Runner *runner)
{
    Indices sizes = indices_copy(&runner->plan->sizes);
    int most = fact_int(runner->gpu->device->facts, FACT_MAX_BLOCK_THREADS, 1024);
    for (int size = 32; runner->plan->sizes.count == 0 && size <= 1024; size += 32)
        if (size <= most || sizes.count == 0)
            LIST_ADD(sizes, size);
    return sizes;
}

/* Why the launch need not be tried, or NULL. */
static char *impossibility(const Runner *runner, const Attempt *attempt)
{
    const json_t *kernel = json_array_get(runner->kernels, attempt->kernel);
    double most = fmin(member_number(kernel, "max_threads"),
                       fact_number(runner->gpu->device->facts, FACT_MAX_BLOCK_THREADS));
    if (attempt->threads > most)
        return text_format("It allows at most %.0f threads per block on this device.", most);
    if (plan_blocks(runner->plan, attempt->threads) > INT_MAX ||
        plan_shared_bytes(runner->plan, attempt->threads) > INT_MAX)
        return text_copy("The grid or its shared memory is larger than a launch can describe.");
    return NULL;
}

static void copy_fact(Facts *to, const Facts *from, const char *name)
{
    member_set(to, name, json_incref(json_object_get(from, name)));
}

static void measure(Runner *runner, Attempt *attempt)
{
    AUTO_FREE char *impossible = impossibility(runner, attempt);
    if (impossible) {
        attempt_conclude(attempt, OUTCOME_REFUSED, impossible);
        return;
    }
    double start = worker_clock();
    json_auto_t *first = runner_ask(runner, "try", attempt);
    attempt->wall_seconds = worker_clock() - start;
    json_auto_t *timed = first ? runner_ask(runner, "time", attempt) : NULL;
    if (!timed)
        return;
    /* Atomics may add in any order, so other bytes are not yet another result. */
    if (!text_equal(member_text(first, "hash"), member_text(timed, "hash"))) {
        json_auto_t *mismatch = agreement_compare(runner, attempt, attempt);
        if (!mismatch)
            return;
        if (member_number(mismatch, "count") > 0)
            member_set_flag(attempt->record, "varies", true);
    }
    attempt_conclude(attempt, OUTCOME_TIMED, NULL);
    attempt->hash = text_copy(member_text(first, "hash"));
    copy_fact(attempt->record, timed, "seconds");
    copy_fact(attempt->record, timed, "spread");
    copy_fact(attempt->record, first, "resident_blocks");
    copy_fact(attempt->record, first, "wrote");
    copy_fact(attempt->record, first, "written_share");
}

static Measurement *add_curve(const Runner *runner, FigureId id, const char *kernel)
{
    Measurement *curve =
        report_measure(runner->session->report, id, runner->gpu->device->index, NAN);
    member_set_text(curve->params, "kernel", kernel);
    return curve;
}

static void sweep_kernel(Runner *runner, size_t kernel, Attempts *attempts)
{
    const json_t *traits = json_array_get(runner->kernels, kernel);
    Measurement *curve = add_curve(runner, FIGURE_TUNE_CURVE, member_text(traits, "name"));
    facts_merge(curve->details, traits);
    json_object_del(curve->details, "name");

    AUTO_INDICES Indices sizes = sizes_to_try(runner);
    FOR_EACH(size, sizes) {
        Attempt attempt = {.kernel = kernel, .threads = (unsigned)size, .record = json_object()};
        size_t shared_bytes = plan_shared_bytes(runner->plan, attempt.threads);
        member_append(curve->details, "sizes", attempt.record);
        member_set_number(attempt.record, "threads", size);
        member_set_number(attempt.record, "blocks", plan_blocks(runner->plan, attempt.threads));
        member_set_number(attempt.record, "dynamic_shared_bytes",
                          shared_bytes ? shared_bytes : NAN);
        attempt_conclude(&attempt, OUTCOME_NOT_RUN, NULL);

        AUTO_FREE char *step = text_format("Kernel %zu, %d threads per block", kernel + 1, size);
        session_progress(runner->session, step);
        measure(runner, &attempt);
        measurement_add_point(curve, size, member_number(attempt.record, "seconds") * 1e6);
        LIST_ADD(*attempts, attempt);
    }
}

static const Attempt *attempt_behind(const Attempts *attempts, const BlockSize *shape)
{
    for (size_t i = 0; shape && i < attempts->count; i++)
        if (attempts->items[i].record == shape->record)
            return &attempts->items[i];
    return NULL;
}

/* An element that looks untouched may have been given the value that it already had. */
static void measure_coverage(Runner *runner, const Attempt *attempt, Facts *details)
{
    bool wrote = member_is_true(attempt->record, "wrote");
    double share = member_number(attempt->record, "written_share");
    if (!wrote || share < TUNE_MOSTLY_WRITTEN) {
        /* The kernel was not written for these values, so what they do to it is not held
         * against it. */
        json_auto_t *scratch = json_object();
        Attempt trial = *attempt;
        trial.record = scratch;
        json_auto_t *reply = runner_ask(runner, "contrast", &trial);
        if (!reply)
            return;
        wrote |= member_is_true(reply, "wrote");
        share = fmax(share, member_number(reply, "written_share"));
    }
    member_set_flag(details, "wrote", wrote);
    member_set_number(details, "written_share", share);
}

/* Records where a kernel's output differs from the reference's, for the first size that does. */
static void locate_mismatch(Runner *runner, const Attempts *attempts, const TuneResults *standings,
                            const TunedKernel *entrant)
{
    const Attempt *reference = attempt_behind(attempts, standings->example);
    for (size_t i = 0; reference && i < entrant->sizes.count; i++) {
        const BlockSize *shape = &entrant->sizes.items[i];
        const Attempt *attempt = attempt_behind(attempts, shape);
        if (shape->differs && shape->output != standings->example->output) {
            member_set(attempt->record, "mismatch", agreement_compare(runner, reference, attempt));
            return;
        }
    }
}

/* The best of many sizes owes something to luck, and clocks drift during a sweep. So the kernels'
 * best sizes are timed afresh, in turns. */
static void rematch(Runner *runner, const Attempts *attempts, const TuneResults *standings)
{
    const Attempt *finalists[TUNE_MAX_KERNELS];
    Measurement *curves[TUNE_MAX_KERNELS];
    size_t count = 0;
    FOR_EACH(entrant, standings->kernels)
        if (entrant.best)
            finalists[count++] = attempt_behind(attempts, entrant.best);
    for (size_t i = 0; count > 1 && i < count; i++) {
        const json_t *traits = json_array_get(runner->kernels, finalists[i]->kernel);
        curves[i] = add_curve(runner, FIGURE_TUNE_REMATCH, member_text(traits, "name"));
        member_set_number(curves[i]->details, "threads", finalists[i]->threads);
    }
    double end = worker_clock() + REMATCH_SECONDS;
    for (size_t round = 1; count > 1 && round <= MOST_REMATCH_ROUNDS &&
                           (round <= TUNE_LEAST_ROUNDS || worker_clock() < end);
         round++)
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (round + turn) % count;
            json_auto_t *reply = runner_ask(runner, "time-once", finalists[i]);
            if (!reply)
                return;
            measurement_add_point(curves[i], round, member_number(reply, "seconds") * 1e6);
        }
}

static void follow_up(Runner *runner, const Attempts *attempts)
{
    session_progress(runner->session, "Comparing outputs");
    agreement_establish(runner, attempts);
    AUTO_TUNE_RESULTS TuneResults standings =
        tune_results_of(runner->session->report, runner->gpu->device->index);
    FOR_EACH(entrant, standings.kernels) {
        const Attempt *attempt =
            attempt_behind(attempts, entrant.best ? entrant.best : entrant.fastest);
        if (attempt)
            measure_coverage(runner, attempt, entrant.curve->details);
        locate_mismatch(runner, attempts, &standings, &entrant);
    }
    rematch(runner, attempts, &standings);
}

void sweep_gpu(Session *session, SessionGpu *gpu, const TunePlan *plan, Text *log, Error *error)
{
    Runner runner = {.session = session, .gpu = gpu, .plan = plan};
    session_progress(session, "Compiling");
    if (!runner_load(&runner, log, error))
        return;

    Attempts attempts = {0};
    for (size_t kernel = 0; kernel < json_array_size(runner.kernels); kernel++)
        sweep_kernel(&runner, kernel, &attempts);
    follow_up(&runner, &attempts);

    FOR_EACH(attempt, attempts)
        free(attempt.hash);
    free(attempts.items);
    json_decref(runner.kernels);
    runner_discard(&runner);
}
