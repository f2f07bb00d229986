/* The cost of starting a kernel. */
#include "diagnose/state.h"
#include "diagnose/symptom/shortfall.h"
#include "diagnose/thresholds.h"

#define SYMPTOM CAUSE_SLOW_LAUNCH

static bool launches_block(const Subject *gpu)
{
    FOR_EACH(finding, gpu->findings)
        if (finding->cause == CAUSE_DEBUG_SETTING &&
            text_starts_with(finding->summary, "CUDA_LAUNCH_BLOCKING="))
            return text_equal(gpu->device->backend, "cuda");
    return false;
}

static void gather_suspects(const Subject *gpu, Shortfall *shortfall, double usual_us)
{
    /* A launch that blocks costs a whole round trip. */
    double round_trip = subject_value(gpu, FIGURE_LAUNCH_ROUND_TRIP);
    double running = 1 - subject_value(gpu, FIGURE_CPU_WAIT);
    const Suspect suspects[] = {
        {.cause = CAUSE_DEBUG_SETTING,
         .leaves = usual_us / round_trip,
         .cleared = !launches_block(gpu)},
        {.cause = CAUSE_BUSY_HOST, .leaves = running < LEAVES_NEGLIGIBLE ? running : NAN},
        {.cause = CAUSE_CPU_QUOTA, .leaves = NAN},
        {.cause = CAUSE_SHARED_GPU,
         .leaves = NAN,
         .cleared = subject_value(gpu, FIGURE_TIME_LOST) < TIME_LOST_LIMIT},
        {.cause = CAUSE_VIRTUAL_GPU, .leaves = NAN, .excuses = true},
        {.cause = CAUSE_CONFIDENTIAL_COMPUTING, .leaves = NAN, .excuses = true},
        {.cause = CAUSE_BATTERY_POWER, .leaves = NAN, .excuses = true},
    };
    for (size_t i = 0; i < COUNT_OF(suspects); i++)
        shortfall_suspect(shortfall, suspects[i]);
}

static bool has_grave_suspect(const Subject *gpu, const Shortfall *shortfall)
{
    for (const Suspect *suspect = shortfall->suspects; suspect->cause; suspect++) {
        const Finding *finding = subject_finding(gpu, suspect->cause);
        if (finding && finding->severity > SEVERITY_NOTE && !suspect->cleared)
            return true;
    }
    return false;
}

void judge_launch(Subject *gpu)
{
    double us = subject_value(gpu, FIGURE_LAUNCH_QUEUED);
    if (!known(us)) {
        subject_lacks_figure(gpu, SYMPTOM, FIGURE_LAUNCH_QUEUED);
        return;
    }
    bool direct = text_equal(gpu->device->backend, "cuda") && !state_is_wsl(gpu) &&
                  !fact_is_true(gpu->facts, FACT_INTEGRATED);
    double scale = direct ? 1 : LAUNCH_INDIRECT_FACTOR, usual = scale * LAUNCH_USUAL_US;
    Shortfall shortfall = {
        1 / us,
        1 / usual,
        1 / (scale * LAUNCH_SUSPECT_US),
        NULL,
        "Check the CPU's frequency governor, and that no profiler or debugger is "
        "attached. CUDA graphs need fewer launches.",
        {{0}}};
    gather_suspects(gpu, &shortfall, usual);
    if (us < scale * (has_grave_suspect(gpu, &shortfall) ? LAUNCH_SUSPECT_US : LAUNCH_SLOW_US)) {
        subject_rule_out(gpu, SYMPTOM, "A queued launch takes %.0f us.", us);
        return;
    }

    Finding *finding = subject_find(gpu, SYMPTOM, SEVERITY_WARNING, "a queued launch takes %s us",
                                    text_figure(us).text);
    finding_evidence(finding, "About %.0f us is usual.", usual);
    shortfall_explain(gpu, finding, &shortfall);
}
