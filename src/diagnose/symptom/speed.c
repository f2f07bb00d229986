/* Memory and arithmetic against their limits. */
#include "diagnose/state.h"
#include "diagnose/symptom/shortfall.h"
#include "diagnose/thresholds.h"
#include "hardware/cards.h"
#include "hardware/limits.h"

#define ADVICE \
    "Run `gpuwhy --deep` on the idle GPU. If it stays slow after a reboot, compare it with a " \
    "like card and report it to its vendor."

static void suspect_sharing(const Subject *gpu, Shortfall *shortfall)
{
    double time = 1 - subject_value(gpu, FIGURE_TIME_LOST);
    double sms = subject_value(gpu, FIGURE_SM_USABLE) / fact_number(gpu->facts, FACT_SM_COUNT);
    double leaves = sms < SMS_USABLE_FLOOR ? sms * time : time;
    /* Under MPS others slow a kernel without stopping it. */
    if (leaves > LEAVES_NEGLIGIBLE && fact_is_true(gpu->facts, FACT_MPS))
        leaves = NAN;
    shortfall->suspects[CAUSE_SHARED_GPU].leaves = leaves;
    shortfall->suspects[CAUSE_VIRTUAL_GPU].leaves = time;
}

/* Several causes may lower the same clock, so only the first that was found is given its cost. */
static void suspect_clock(const Subject *gpu, Shortfall *shortfall, double clock_share)
{
    bool charged = false;
    FOR_EACH_EXPLANATION(cause, shortfall->symptom) {
        if (cause_catalog[cause].slows != SLOWS_CLOCK)
            continue;
        bool idle_limit = cause == CAUSE_POWER_LIMIT && !state_at_power_cap(gpu) &&
                          known(state_throttle(gpu, THROTTLE_POWER_CAP));
        bool acts =
            subject_has_alarm(gpu, cause) && !idle_limit && !(clock_share > LEAVES_NEGLIGIBLE);
        shortfall->suspects[cause] =
            (Suspect){.leaves = charged ? NAN : clock_share, .cleared = !acts};
        charged |= acts;
    }
}

/* The share of the rated clock that a healthy card of this kind may have settled at. */
static double normal_clock_share(const Subject *gpu, double share)
{
    bool held = false;
    FOR_EACH_CAUSE(cause)
        held |= cause_catalog[cause].slows == SLOWS_CLOCK && subject_has_alarm(gpu, cause);
    int capability = limit_compute_capability(gpu->device);
    bool stays_at_default =
        capability && capability < 70 && known(state_throttle(gpu, THROTTLE_POWER_CAP));
    bool floats = state_at_power_cap(gpu) || card_is_laptop(gpu->device) || stays_at_default ||
                  fact_is_true(gpu->facts, FACT_INTEGRATED) || !card_is_nvidia(gpu->device);
    if (held || !(share < 1))
        return 1;
    return fmax(share, floats ? CLOCK_FLOOR_AT_POWER_CAP : CLOCK_FLOOR);
}

static const Measurement *best_memory_figure(const Subject *gpu)
{
    const Measurement *best = NULL;
    FOR_EACH(figure, gpu->measurements)
        if (figure_catalog[figure->figure].symptom == CAUSE_SLOW_MEMORY &&
            measurement_is_plain(figure) && (!best || figure->value > best->value))
            best = figure;
    return best;
}

static HealthyRange memory_bar(const Subject *gpu, const Measurement *figure)
{
    if (figure && figure_pasted(gpu->report, figure))
        return (HealthyRange){MEMORY_USUAL_PASTED, MEMORY_FLOOR_PASTED};
    return limit_compute_capability(gpu->device) >= 70
               ? (HealthyRange){MEMORY_USUAL, MEMORY_FLOOR}
               : (HealthyRange){MEMORY_USUAL_OTHER, MEMORY_FLOOR_OTHER};
}

static void weigh_for_memory(const Subject *gpu, Shortfall *shortfall)
{
    suspect_sharing(gpu, shortfall);
    /* Slow SMs cannot ask for data fast enough. */
    double sm_clock = state_clock_share(gpu), memory_clock = state_memory_clock_share(gpu);
    suspect_clock(gpu, shortfall,
                  sm_clock < CLOCK_FLOOR ? fmin(sm_clock, memory_clock) : memory_clock);
}

void judge_memory(Subject *gpu)
{
    const Measurement *best = best_memory_figure(gpu);
    double allowance = state_ecc_costs(gpu) ? ECC_LEAVES : 1;
    double memory_clock = state_memory_clock_share(gpu);
    /* A GeForce lowers its memory clock a little while it computes. */
    if (memory_clock >= MEMORY_CLOCK_FLOOR && memory_clock < 1 && card_is_geforce(gpu->device))
        allowance *= memory_clock;
    hold_against_limit(gpu, &(LimitTest){FIGURE_MEMORY_READ, memory_bar(gpu, best), ADVICE,
                                         .measured = best, .name = "memory", .allowance = allowance,
                                         .weigh = weigh_for_memory});
}

/* Whether it fell short. */
static bool judge_throughput(Subject *gpu, const Measurement *figure, HealthyRange bar,
                             const char *what)
{
    if (!figure || !known(figure->limit))
        return false;
    double share = state_clock_share(gpu);
    double own_share = member_number(figure->details, "clock_mhz") / limit_sm_mhz(gpu->device);
    if (own_share > 0 && !(subject_value(gpu, FIGURE_TIME_LOST) >= TIME_LOST_LIMIT))
        share = own_share;
    double reach = figure->limit * normal_clock_share(gpu, share);
    Shortfall shortfall =
        shortfall_of(CAUSE_SLOW_COMPUTE, figure->value, bar, reach, figure->unit, ADVICE);
    if (figure->value >= shortfall.floor)
        return false;

    suspect_sharing(gpu, &shortfall);
    suspect_clock(gpu, &shortfall, share);
    Finding *finding = shortfall_find(gpu, &shortfall, what, figure);
    if (share < CLOCK_FLOOR)
        finding_evidence(finding, "The clock was %.0f%% of the rated one.", 100 * share);
    shortfall_explain(gpu, finding, &shortfall);
    return true;
}

static bool judge_sustained(Subject *gpu)
{
    LoadTrend speed = state_trend(gpu, FIGURE_SUSTAINED_THROUGHPUT);
    bool at_default_cap = state_throttled(gpu, THROTTLE_POWER_CAP) &&
                          !subject_has_alarm(gpu, CAUSE_POWER_LIMIT) &&
                          !subject_has_alarm(gpu, CAUSE_THERMAL_SLOWDOWN);
    if (!(speed.end > 0 && speed.end < SUSTAINED_FLOOR * speed.start) || at_default_cap)
        return false;
    LoadTrend clock = state_trend(gpu, FIGURE_SUSTAINED_CLOCK);
    Shortfall shortfall = shortfall_of(
        CAUSE_SLOW_COMPUTE, speed.end, (HealthyRange){1, SUSTAINED_FLOOR}, speed.start, "TFLOP/s",
        "Check the cooling, and whether another process started meanwhile.");
    suspect_sharing(gpu, &shortfall);
    suspect_clock(gpu, &shortfall, clock.end / clock.start);
    Finding *finding = subject_find(gpu, CAUSE_SLOW_COMPUTE, SEVERITY_WARNING,
                                    "under sustained load it loses %.0f%% of its speed",
                                    100 * (1 - speed.end / speed.start));
    finding_evidence(finding, "It fell from %#g TFLOP/s to %#g TFLOP/s.", speed.start, speed.end);
    shortfall_explain(gpu, finding, &shortfall);
    return true;
}

void judge_compute(Subject *gpu)
{
    const Measurement *fp32 = subject_measurement(gpu, FIGURE_COMPUTE_FP32);
    HealthyRange bar = limit_compute_capability(gpu->device) >= 50
                           ? (HealthyRange){FP32_USUAL, FP32_FLOOR}
                           : (HealthyRange){FP32_USUAL_OTHER, FP32_FLOOR_OTHER};
    bool slow = judge_throughput(gpu, fp32, bar, "fp32");
    /* Makers cut these rates from model to model, so only a listed card is held to them. */
    if (!slow && card_named(gpu->device->name))
        slow = judge_throughput(gpu, subject_measurement(gpu, FIGURE_COMPUTE_FP64),
                                (HealthyRange){FP64_USUAL, FP64_FLOOR}, "fp64") ||
               judge_throughput(gpu, subject_measurement(gpu, FIGURE_COMPUTE_TENSOR),
                                (HealthyRange){TENSOR_USUAL, TENSOR_FLOOR}, "tensor arithmetic");
    slow = slow || judge_sustained(gpu);

    if (fp32 && known(fp32->limit))
        subject_judged(gpu);
    if (slow)
        return;
    if (!fp32)
        subject_lacks_figure(gpu, CAUSE_SLOW_COMPUTE, FIGURE_COMPUTE_FP32);
    else if (!known(fp32->limit))
        subject_skip(gpu, CAUSE_SLOW_COMPUTE, "no limit is known for this card");
    else
        subject_rule_out(
            gpu, CAUSE_SLOW_COMPUTE, "fp32 reaches %.0f%% of its limit%s.",
            100 * fp32->value / fp32->limit,
            fp32->value < bar.floor * fp32->limit ? ", at the clock that its power allows" : "");
}
