/* The causes that lie in a user's own kernel. */
#include "diagnose/tune/family.h"

#include "diagnose/rule.h"

char *tune_list_sizes(const TunedKernel *kernel, const Indices *chosen)
{
    Text list = {0};
    const BlockSize *sizes = kernel->sizes.items;
    for (size_t first = 0; first < kernel->sizes.count; first++) {
        if (!indices_contain(chosen, sizes[first].threads))
            continue;
        size_t last = first;
        while (last + 1 < kernel->sizes.count && indices_contain(chosen, sizes[last + 1].threads))
            last++;
        text_add(&list, "%s%d", list.length ? ", " : "", sizes[first].threads);
        if (last > first + 1) {
            text_add(&list, "-%d", sizes[last].threads);
            first = last;
        }
    }
    return text_take(&list);
}

double tune_bandwidth(const SweptGpu *sweep, const TunedKernel *kernel, double seconds)
{
    double bytes = sweep->setup->bytes_read + sweep->setup->bytes_written;
    return bytes > 0 && kernel->wrote ? bytes / seconds / 1e9 : NAN;
}

static void explain_absence(const Report *report, Text *answer)
{
    const Incident *reason = NULL;
    /* A back end that does not start says more than a GPU that it therefore lacks. */
    FOR_EACH(incident, report->incidents)
        if (!reason && !text_equal(incident->step, "nvml"))
            reason = incident;
    text_add(answer, "Nothing was tuned. %s",
             reason ? reason->message : "No device was found that runs this kind of file.");
    if (reason && reason->advice)
        text_add(answer, " %s", reason->advice);
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    AUTO_TUNE_SETUP TuneSetup setup = tune_setup_of(report);
    if (!setup.recorded)
        return;
    Text answer = {0};
    FOR_EACH(device, report->devices) {
        AUTO_TUNE_RESULTS TuneResults results = tune_results_of(report, device->index);
        if (results.kernels.count == 0)
            continue;
        SweptGpu sweep = {device, &setup, diagnosis, &results};
        tune_find_flaws(&sweep);
        for (size_t i = 0; i < results.kernels.count; i++)
            tune_explain_kernel(&sweep, &results.kernels.items[i]);
        AUTO_FREE char *conclusion = tune_conclude(&sweep);
        text_add(&answer, "%s", answer.length ? " " : "");
        if (report->devices.count > 1)
            text_add(&answer, "GPU %d: ", device->index);
        else if (fact_is_true(device->facts, FACT_IS_CPU))
            text_add(&answer, "On the CPU, for want of a GPU: ");
        text_add(&answer, "%s", conclusion);
    }
    if (answer.length == 0)
        explain_absence(report, &answer);
    if (!diagnosis->answer)
        diagnosis->answer = text_take(&answer);
    text_clear(&answer);
}

void judge_kernels(RuleContext *context)
{
    judge(context->report, context->diagnosis);
}
