/* The cost of starting a kernel. */
#include "diagnose/state.h"
#include "diagnose/symptom/shortfall.h"
#include "diagnose/thresholds.h"

#define SYMPTOM CAUSE_SLOW_LAUNCH

static bool launches_block(const Subject *gpu)
{
    FOR_EACH(finding, gpu->context->host.findings)
        if (finding->blocks_launches)
            return text_equal(gpu->device->backend, "cuda");
    return false;
}

static void gather_suspects(const Subject *gpu, Shortfall *shortfall, double usual_us)
{
    /* A launch that blocks costs a whole round trip. */
    double round_trip = subject_value(gpu, FIGURE_LAUNCH_ROUND_TRIP);
    double running = 1 - subject_value(gpu, FIGURE_CPU_WAIT);
    Suspect *suspects = shortfall->suspects;
    suspects[CAUSE_DEBUG_SETTING].leaves = usual_us / round_trip;
    suspects[CAUSE_DEBUG_SETTING].cleared = !launches_block(gpu);
    suspects[CAUSE_BUSY_HOST].leaves = running < LEAVES_NEGLIGIBLE ? running : NAN;
    suspects[CAUSE_SHARED_GPU].cleared = subject_value(gpu, FIGURE_TIME_LOST) < TIME_LOST_LIMIT;
}

static bool has_grave_suspect(const Subject *gpu, const Shortfall *shortfall)
{
    FOR_EACH_EXPLANATION(cause, SYMPTOM)
        if (subject_has_alarm(gpu, cause) && !shortfall->suspects[cause].cleared)
            return true;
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
    HealthyRange rates = {1 / usual, 1 / (scale * LAUNCH_SUSPECT_US)};
    Shortfall shortfall =
        shortfall_of(SYMPTOM, 1 / us, rates, 1, NULL,
                     "Check the CPU's frequency governor, and that no profiler or debugger is "
                     "attached. CUDA graphs need fewer launches.");
    gather_suspects(gpu, &shortfall, usual);
    if (us < scale * (has_grave_suspect(gpu, &shortfall) ? LAUNCH_SUSPECT_US : LAUNCH_SLOW_US)) {
        subject_rule_out(gpu, SYMPTOM, "A queued launch takes %.0f us.", us);
        return;
    }

    Finding *finding =
        subject_find(gpu, SYMPTOM, SEVERITY_WARNING, "a queued launch takes %#g us", us);
    finding_evidence(finding, "About %.0f us is usual.", usual);
    shortfall_explain(gpu, finding, &shortfall);
}
