/* What the state of the card and its host cost a watched program. */
#include "diagnose/program/program.h"
#include "hardware/limits.h"

/* NAN unless NVML gave it. */
static double neighbours_share(const Use *use)
{
    const json_t *others = fact_get(use->device->facts, FACT_PROCESSES);
    double share = NAN;
    for (size_t i = 0; i < json_array_size(others); i++) {
        const Facts *other = json_array_get(others, i);
        double percent = member_number(other, PROCESS_SM_PERCENT);
        if (percent >= 0)
            share = fmin(1, fmax(0, share) + percent / 100);
    }
    return share;
}

void program_judge_neighbours(const Use *use)
{
    double share = neighbours_share(use);
    if (!(share >= PROGRAM_NEIGHBOUR_SHARE))
        return;
    Finding *finding = diagnosis_lookup(use->diagnosis, CAUSE_SHARED_GPU, use->index);
    if (!finding)
        return;
    if (finding->severity == SEVERITY_NOTE) {
        finding->severity = SEVERITY_WARNING;
        text_assign(&finding->summary, "another process is working on it");
        text_assign(&finding->fix, "Wait for it, or ask the scheduler for a GPU of your own.");
    }
    finding_evidence(finding, "By NVML, which lags, others had the GPU for %.0f%% of the run.",
                     100 * share);
}

/* One at least: a neighbour outside the container is not listed. */
static double count_neighbours(const Use *use)
{
    const json_t *others = fact_get(use->device->facts, FACT_PROCESSES);
    double count = 0;
    for (size_t i = 0; i < json_array_size(others); i++)
        count += !text_equal(member_text(json_array_get(others, i), "kind"), "graphics");
    return fmax(1, count);
}

/* An upper bound. Others take what they ask for, up to an equal turn each. */
static double price_sharing(const Use *use)
{
    double seen = neighbours_share(use), neighbours = count_neighbours(use);
    double before = fact_number(use->device->facts, FACT_UTILIZATION) / 100;
    double asked = fmax(before, seen > 0 ? seen + PROGRAM_SHARE_LAG_SECONDS / use->steady : seen);
    if (!known(asked))
        return NAN;
    double taken = fmax(seen, fmin(asked, neighbours / (neighbours + 1)));
    /* Switching between them costs a part of the time that is left, whenever they do take turns. */
    return use->steady * (taken + PROGRAM_SWITCHING_SHARE * fmin(taken, 1 - taken));
}

static double price_clock(const Use *use)
{
    double busy = use->gpu->kernel_seconds;
    if (!known(busy))
        busy = use->steady * use->gpu->utilization_percent / 100;
    return busy * (1 - fact_number(use->device->facts, FACT_SM_MHZ) / limit_sm_mhz(use->device));
}

static double link_seconds(const Use *use)
{
    return use->gpu->copy_seconds - use->gpu->local_copy_seconds;
}

static double price_width(const Use *use)
{
    int width = pcie_current_link(use->device).width, rated = pcie_rated_link(use->device).width;
    return width > 0 && rated > 0 ? link_seconds(use) * (1 - (double)width / rated) : NAN;
}

/* Pageable copies are held back by the CPU, whatever the link can do. */
static double price_slow_copies(const Use *use)
{
    return (link_seconds(use) - use->gpu->pageable_seconds) *
           (1 - report_value(use->report, FIGURE_HOST_TO_DEVICE, use->index) /
                    limit_host_link(use->device));
}

/* Where a setting or a shortage of CPU is why the GPU idles, it comes before that symptom. */
static double price_idle(const Use *use)
{
    return use->gpu->idle_seconds;
}

static const struct {
    CauseId cause;
    double (*price)(const Use *use);
} prices[] = {
    {CAUSE_SHARED_GPU, price_sharing}, {CAUSE_POWER_LIMIT, price_clock},
    {CAUSE_POWER_BRAKE, price_clock},  {CAUSE_HW_SLOWDOWN, price_clock},
    {CAUSE_CLOCK_LIMIT, price_clock},  {CAUSE_THERMAL_SLOWDOWN, price_clock},
    {CAUSE_PCIE_WIDTH, price_width},   {CAUSE_SLOW_HOST_COPY, price_slow_copies},
    {CAUSE_CPU_QUOTA, price_idle},     {CAUSE_DEBUG_SETTING, price_idle},
};

void program_price_card(const Use *use)
{
    for (size_t i = 0; i < COUNT_OF(prices); i++) {
        Finding *finding = diagnosis_lookup(use->diagnosis, prices[i].cause, use->index);
        double gain = prices[i].price(use);
        if (finding && finding->severity != SEVERITY_NOTE && known(gain))
            finding->gain_seconds = fmax(finding->gain_seconds, fmax(0, gain));
    }
}
