#include "sim/card.h"

#include <stdlib.h>
#include <string.h>

#define ROOM_C 30.0
#define USUAL_FULL_LOAD_C 70.0
/* The driver starts to lower the clock this far below the hardware's slowdown temperature. */
#define THERMAL_MARGIN_C 3.0
#define IDLE_POWER_SHARE 0.15
#define LOWEST_CLOCK_SHARE 0.15
#define BRAKE_CLOCK_SHARE 0.25
#define SLOWDOWN_CLOCK_SHARE 0.5
#define MIG_COMPUTE_PARTS 7

/* Power above idle goes with the square of the clock. */
static double clock_within(double power_share, double load)
{
    double room = fmax(power_share - IDLE_POWER_SHARE, 0);
    return fmax(sqrt(room / (load - IDLE_POWER_SHARE)), LOWEST_CLOCK_SHARE);
}

static void hold_to(double *clock, CardState *state, double most, const char *reason)
{
    if (most < *clock) {
        *clock = most;
        state->throttle = reason;
    }
}

CardState card_state(const SimCard *card, double load, double seconds)
{
    const json_t *spec = card->spec;
    double rated_mhz = fact_number(card->rated, FACT_RATED_SM_MHZ);
    double default_w = fact_number(card->rated, FACT_POWER_DEFAULT_W);
    double heats_in = number_or(spec, "heats_in_s", 0);
    double rise = (number_or(spec, "full_load_c", USUAL_FULL_LOAD_C) - ROOM_C) *
                  (heats_in > 0 ? 1 - exp(-seconds / heats_in) : 1);
    CardState state = {0};
    double clock = 1, power = IDLE_POWER_SHARE;
    if (load > IDLE_POWER_SHARE) {
        double hottest = fact_number(card->rated, FACT_SLOWDOWN_C) - THERMAL_MARGIN_C;
        double limit = number_or(spec, "power_limit_w", default_w) / default_w;
        hold_to(&clock, &state, member_number(spec, "clock_limit_mhz") / rated_mhz,
                THROTTLE_APPLICATION_CLOCKS);
        if (known(limit))
            hold_to(&clock, &state, clock_within(limit, load), THROTTLE_POWER_CAP);
        if (known(hottest))
            hold_to(&clock, &state, clock_within((hottest - ROOM_C) / rise, load),
                    THROTTLE_SW_THERMAL);
    } else {
        hold_to(&clock, &state, LOWEST_CLOCK_SHARE, THROTTLE_IDLE);
    }
    if (member_is_true(spec, "hw_slowdown"))
        hold_to(&clock, &state, SLOWDOWN_CLOCK_SHARE, THROTTLE_HW_SLOWDOWN);
    if (member_is_true(spec, "power_brake"))
        hold_to(&clock, &state, BRAKE_CLOCK_SHARE, THROTTLE_POWER_BRAKE);
    power += fmax(load - IDLE_POWER_SHARE, 0) * clock * clock;
    state.sm_mhz = round(clock * rated_mhz);
    state.power_w = round(power * default_w);
    state.temperature_c = round(ROOM_C + rise * power);
    return state;
}

void card_write_state(const SimCard *card, const CardState *state, Facts *facts)
{
    static const char *const reasons[] = {
        THROTTLE_IDLE,        THROTTLE_APPLICATION_CLOCKS, THROTTLE_POWER_CAP,
        THROTTLE_HW_SLOWDOWN, THROTTLE_SYNC_BOOST,         THROTTLE_SW_THERMAL,
        THROTTLE_HW_THERMAL,  THROTTLE_POWER_BRAKE,        THROTTLE_DISPLAY_CLOCK,
    };
    fact_set_number(facts, FACT_SM_MHZ, state->sm_mhz);
    fact_set_number(facts, FACT_POWER_W, state->power_w);
    fact_set_number(facts, FACT_TEMPERATURE_C, state->temperature_c);
    fact_set_number(
        facts, FACT_MEMORY_MHZ,
        number_or(card->spec, "memory_mhz", fact_number(card->rated, FACT_RATED_MEMORY_MHZ)));
    if (!card_is_nvidia_made(card))
        return;
    json_t *throttle = json_object();
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        member_set_number(throttle, reasons[i], text_equal(reasons[i], state->throttle));
    /* These show even at idle, and the brake is one kind of hardware slowdown. */
    bool brake = member_is_true(card->spec, "power_brake");
    member_set_number(throttle, THROTTLE_POWER_BRAKE, brake);
    member_set_number(throttle, THROTTLE_HW_SLOWDOWN,
                      brake || member_is_true(card->spec, "hw_slowdown"));
    fact_set(facts, FACT_THROTTLE, throttle);
    fact_set_number(facts, FACT_PSTATE, 0);
}

bool card_is_nvidia_made(const SimCard *card)
{
    return text_equal(fact_text(card->rated, FACT_VENDOR), "nvidia");
}

double card_sm_count(const SimCard *card)
{
    const char *profile = member_text(card->spec, "mig");
    double all = fact_number(card->rated, FACT_SM_COUNT);
    return profile ? strtod(profile, NULL) * 2 * floor(all / MIG_COMPUTE_PARTS / 2) : all;
}

double card_memory_share(const SimCard *card)
{
    const char *profile = member_text(card->spec, "mig");
    const char *size = profile ? strchr(profile, '.') : NULL;
    if (!size)
        return 1;
    return round(8 * strtod(size + 1, NULL) * GIB / fact_number(card->rated, FACT_MEMORY_BYTES)) /
           8;
}

double card_memory_rate(const SimCard *card)
{
    double mhz =
        number_or(card->spec, "memory_mhz", fact_number(card->rated, FACT_RATED_MEMORY_MHZ));
    return fact_number(card->rated, FACT_MEMORY_BUS_BITS) / 8 * mhz * 2 / 1000 *
           card_memory_share(card);
}

double card_other(const SimCard *card, const char *name)
{
    return number_or(json_object_get(card->spec, "other"), name, 0);
}

SimPcie card_slot_link(const SimCard *card)
{
    return (SimPcie){
        member_int(card->spec, "slot_gen", fact_int(card->rated, FACT_PCIE_CARD_GEN, 4)),
        member_int(card->spec, "slot_width", fact_int(card->rated, FACT_PCIE_CARD_WIDTH, 16))};
}

SimPcie card_trained_link(const SimCard *card)
{
    SimPcie slot = card_slot_link(card);
    double gen = fmin(slot.gen, fact_number(card->rated, FACT_PCIE_CARD_GEN));
    double width = fmin(slot.width, fact_number(card->rated, FACT_PCIE_CARD_WIDTH));
    return (SimPcie){member_int(card->spec, "pcie_gen", (int)gen),
                     member_int(card->spec, "pcie_width", (int)width)};
}

double pcie_rate(SimPcie link)
{
    double gigabits = link.gen <= 2 ? 2.5 * link.gen * 8 / 10 : ldexp(1, link.gen) * 128 / 130;
    return gigabits / 8 * link.width;
}

static double scale_in(const json_t *scales, const char *id)
{
    double factor = 1;
    const char *prefix;
    json_t *value;
    json_object_foreach((json_t *)scales, prefix, value)
        if (text_starts_with(id, prefix))
            factor *= json_number_value(value);
    return factor;
}

double card_lasting_scale(const SimCard *card, const char *id)
{
    return scale_in(json_object_get(card->spec, "scale"), id);
}

double card_planted_scale(SimCard *card, const char *id)
{
    bool first = !member_known(card->measured, id);
    member_set_flag(card->measured, id, true);
    return card_lasting_scale(card, id) *
           (first ? scale_in(json_object_get(card->spec, "scale_first"), id) : 1);
}
