/* The causes that lie in a user's own kernel. */
#include "diagnose/tune/tune.h"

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

double tune_bandwidth(const TunedKernel *kernel, double seconds)
{
    return kernel->buffer_bytes > 0 && kernel->wrote ? kernel->buffer_bytes / seconds / 1e9 : NAN;
}

void judge_kernels(RuleContext *context)
{
    AUTO_TUNE_SETUP TuneSetup setup = tune_setup_of(context->report);
    if (!setup.recorded)
        return;
    FOR_EACH(device, context->report->devices) {
        const Subject *gpu = context_subject(context, device->index);
        AUTO_TUNE_RESULTS TuneResults results = tune_results_of(context->report, device->index);
        tune_find_flaws(gpu, &results);
        for (size_t i = 0; i < results.kernels.count; i++)
            tune_explain_kernel(gpu, &results.kernels.items[i]);
        tune_explain_contest(gpu, &results);
    }
}
