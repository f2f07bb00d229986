/* The causes that lie in a program, and the order in which they are judged. */
#include "diagnose/program/program.h"

static void leave_unchecked(const Subject *gpu, CauseId except, const char *reason)
{
    FOR_EACH_CAUSE(cause)
        if (cause_catalog[cause].family == FAMILY_PROGRAM && !cause_catalog[cause].of_kernel &&
            cause != except)
            diagnosis_not_checked(gpu->diagnosis, cause, gpu->index, "%s", reason);
    /* Pageable memory is a cause of the host's, which a trace also shows. */
    diagnosis_not_checked(gpu->diagnosis, CAUSE_PAGEABLE_MEMORY, gpu->index, "%s", reason);
}

static void point_out_low_power(const Subject *gpu, const GpuUse *use)
{
    double power = fact_number(gpu->facts, FACT_POWER_W);
    double limit = fact_number(gpu->facts, FACT_POWER_LIMIT_W);
    double utilization = use->utilization_percent;
    if (use->steady_seconds >= PROGRAM_POWER_SECONDS && utilization >= 100 * PROGRAM_BUSY_SHARE &&
        power < PROGRAM_LOW_POWER_SHARE * limit)
        insight_say(diagnosis_insight(gpu->diagnosis, TOPIC_PROGRAM, gpu->index),
                    "Busy is not efficient: at %.0f%% use it drew only %.0f of %.0f W, so its "
                    "kernels probably leave much of it waiting.",
                    utilization, power, limit);
}

static void point_out_short_steady_part(const Subject *gpu, const GpuUse *use)
{
    double rest = use->startup_seconds + use->after_seconds;
    if (rest >= PROGRAM_LONG_STARTUP_SECONDS && rest > use->steady_seconds)
        insight_say(diagnosis_insight(gpu->diagnosis, TOPIC_PROGRAM, gpu->index),
                    "%.0f%% of the run came before or after the steady part, and is not judged.",
                    100 * rest / (rest + use->steady_seconds));
}

static void judge_traced(const Subject *gpu, const GpuUse *use, const ProgramRun *program)
{
    program_list_kernels(gpu, use);
    if (!(use->steady_seconds >= PROGRAM_LEAST_SECONDS)) {
        leave_unchecked(gpu, CAUSE_NONE, "too little GPU work");
        return;
    }
    if (program->lost_records > PROGRAM_MOST_LOST_SHARE * program->records) {
        leave_unchecked(gpu, CAUSE_NONE, "too many records were lost");
        return;
    }
    program_judge_idle(gpu, use);
    program_judge_transfers(gpu, use);
    program_judge_kernels(gpu, use);
    if (!program->trace_gap.message)
        indices_add_once(&gpu->diagnosis->judged, gpu->index);
}

static void forget_judged(Diagnosis *diagnosis, int index)
{
    size_t kept = 0;
    FOR_EACH(each, diagnosis->judged)
        if (each != index)
            diagnosis->judged.items[kept++] = each;
    diagnosis->judged.count = kept;
}

static void judge_use(const Subject *gpu, const GpuUse *use, const ProgramRun *program)
{
    /* The card's rules may have passed it, but a run is healthy only if its trace is judged too. */
    forget_judged(gpu->diagnosis, gpu->index);
    program_judge_neighbours(gpu);
    if (known(use->kernel_seconds)) {
        judge_traced(gpu, use, program);
    } else {
        program_judge_utilization(gpu, use);
        leave_unchecked(gpu, CAUSE_HOST_BOUND, "no trace");
    }
    point_out_short_steady_part(gpu, use);
    point_out_low_power(gpu, use);
    program_price_card(gpu, use);
}

void judge_program(RuleContext *context)
{
    AUTO_PROGRAM_RUN ProgramRun program = program_run_of(context->report);
    AUTO_INDICES Indices done = {0};
    FOR_EACH(use, program.gpus) {
        const Subject *gpu = context_subject(context, use.device);
        if (gpu && !indices_contain(&done, gpu->index)) {
            LIST_ADD(done, gpu->index);
            judge_use(gpu, &use, &program);
        }
    }
}
