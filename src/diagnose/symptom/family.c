/* The symptoms of one GPU: figures that fall short. */
#include "diagnose/causes.h"
#include "diagnose/state.h"
#include "diagnose/symptom/rules.h"
#include "diagnose/thresholds.h"

/* Without figures, a GPU can still be found healthy in its state. */
static bool state_was_read(const Subject *gpu)
{
    const Facts *reasons = fact_get(gpu->facts, FACT_THROTTLE);
    /* The reasons of a resting GPU say nothing of what would hold it back at work. */
    bool resting = state_throttled(gpu, THROTTLE_IDLE) ||
                   fact_number(gpu->facts, FACT_PSTATE) >= RESTING_PSTATE;
    if (gpu->pasted)
        return member_known(reasons, THROTTLE_POWER_CAP) &&
               member_known(reasons, THROTTLE_HW_SLOWDOWN) &&
               (!resting || fact_known(gpu->facts, FACT_POWER_LIMIT_W));
    return gpu->passive && (reasons || fact_known(gpu->facts, FACT_TEMPERATURE_C));
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    Machine machine;
    if (!machine_gather(&machine, report, diagnosis))
        return;
    for (size_t i = 0; i < machine.gpus.count; i++) {
        Subject *gpu = &machine.gpus.items[i];
        judge_memory(gpu);
        judge_compute(gpu);
        judge_host_copy(gpu);
        judge_launch(gpu);
        if (state_was_read(gpu))
            subject_judged(gpu);
    }
    judge_siblings(&machine);
    machine_clear(&machine);
}

const Family symptom_family = {judge};
