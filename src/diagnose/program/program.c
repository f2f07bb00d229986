/* The causes that lie in a program, and the order in which they are judged. */
#include "diagnose/program/program.h"

#include "diagnose/rule.h"

static const CauseId causes[] = {
    CAUSE_HOST_BOUND,    CAUSE_LAUNCH_BOUND, CAUSE_COPY_BOUND, CAUSE_COMMUNICATION_BOUND,
    CAUSE_LOW_OCCUPANCY, CAUSE_SMALL_GRID,   CAUSE_NONE};

const Finding *use_warning(const Use *use, CauseId cause)
{
    const Finding *finding = diagnosis_lookup(use->diagnosis, cause, use->index);
    return finding && finding->severity != SEVERITY_NOTE ? finding : NULL;
}

static void leave_unchecked(const Use *use, const CauseId *first, const char *reason)
{
    for (const CauseId *cause = first; *cause; cause++)
        diagnosis_not_checked(use->diagnosis, *cause, use->index, "%s", reason);
    diagnosis_not_checked(use->diagnosis, CAUSE_PAGEABLE_MEMORY, use->index, "%s", reason);
}

static void point_out_low_power(const Use *use)
{
    double power = fact_number(use->device->facts, FACT_POWER_W);
    double limit = fact_number(use->device->facts, FACT_POWER_LIMIT_W);
    double utilization = use->gpu->utilization_percent;
    if (use->steady >= PROGRAM_POWER_SECONDS && utilization >= 100 * PROGRAM_BUSY_SHARE &&
        power < PROGRAM_LOW_POWER_SHARE * limit)
        insight_say(diagnosis_insight(use->diagnosis, TOPIC_PROGRAM, use->index),
                    "Busy is not efficient: at %.0f%% use it drew only %.0f of %.0f W, so its "
                    "kernels probably leave much of it waiting.",
                    utilization, power, limit);
}

static void point_out_short_steady_part(const Use *use)
{
    double rest = use->gpu->startup_seconds + use->gpu->after_seconds;
    if (rest >= PROGRAM_LONG_STARTUP_SECONDS && rest > use->steady)
        insight_say(diagnosis_insight(use->diagnosis, TOPIC_PROGRAM, use->index),
                    "%.0f%% of the run came before or after the steady part, and is not judged.",
                    100 * rest / (rest + use->steady));
}

static void judge_traced(const Use *use, const ProgramRun *program)
{
    program_list_kernels(use);
    if (!(use->steady >= PROGRAM_LEAST_SECONDS)) {
        leave_unchecked(use, causes, "too little GPU work");
        return;
    }
    if (program->lost_records > PROGRAM_MOST_LOST_SHARE * program->records) {
        leave_unchecked(use, causes, "too many records were lost");
        return;
    }
    program_judge_idle(use);
    program_judge_transfers(use);
    program_judge_kernels(use);
    if (!program->trace_gap.message)
        indices_add_once(&use->diagnosis->judged, use->index);
}

static void forget_judged(Diagnosis *diagnosis, int index)
{
    size_t kept = 0;
    FOR_EACH(each, diagnosis->judged)
        if (each != index)
            diagnosis->judged.items[kept++] = each;
    diagnosis->judged.count = kept;
}

static void judge_use(const Use *use, const ProgramRun *program)
{
    /* A sound card alone does not make a run healthy. */
    forget_judged(use->diagnosis, use->index);
    program_judge_neighbours(use);
    if (known(use->gpu->kernel_seconds)) {
        judge_traced(use, program);
    } else {
        program_judge_utilization(use);
        leave_unchecked(use, causes + 1, "no trace");
    }
    point_out_short_steady_part(use);
    point_out_low_power(use);
    program_price_card(use);
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    AUTO_PROGRAM_RUN ProgramRun program = program_run_of(report);
    if (!program.recorded)
        return;
    AUTO_INDICES Indices done = {0};
    FOR_EACH(gpu, program.gpus) {
        Use use = {report,     diagnosis, report_device(report, gpu.device),
                   gpu.device, &gpu,      gpu.steady_seconds};
        if (use.device && !indices_contain(&done, use.index)) {
            LIST_ADD(done, use.index);
            judge_use(&use, &program);
        }
    }
    program_answer(report, &program, diagnosis);
}

void judge_program(RuleContext *context)
{
    judge(context->report, context->diagnosis);
}
