#include "source/import/sighting.h"

#include "model/report.h"
#include "source/import/join_facts.h"

#include <stdlib.h>
#include <string.h>

/* A GPU that ran kernels for half of the sampling period has left its idle clocks and link speed.
 */
#define BUSY_PERCENT 50
#define UUID_LENGTH 40

const char *const throttle_reasons[] = {
    THROTTLE_IDLE,          THROTTLE_APPLICATION_CLOCKS,
    THROTTLE_POWER_CAP,     THROTTLE_HW_SLOWDOWN,
    THROTTLE_SYNC_BOOST,    THROTTLE_SW_THERMAL,
    THROTTLE_HW_THERMAL,    THROTTLE_POWER_BRAKE,
    THROTTLE_DISPLAY_CLOCK, NULL,
};

/* True of one moment only. An idle clock beside another moment's load would look like a fault. */
static const FactId momentary_facts[] = {
    FACT_UTILIZATION, FACT_PSTATE,        FACT_SM_MHZ,           FACT_MEMORY_MHZ,
    FACT_POWER_W,     FACT_TEMPERATURE_C, FACT_THERMAL_MARGIN_C, FACT_MEMORY_TEMPERATURE_C,
};

/* A link saves power by slowing down, and a counter only grows: the highest reading counts. */
static const FactId peak_facts[] = {
    FACT_PCIE_GEN,      FACT_PCIE_WIDTH,      FACT_PCIE_REPLAYS,
    FACT_ECC_CORRECTED, FACT_ECC_UNCORRECTED, FACT_ECC_UNCORRECTED_LIFETIME,
};

Sighting *sighting_new(Numbering numbering, int number)
{
    Sighting *sighting = alloc_zeroed(1, sizeof *sighting);
    sighting->numbering = numbering;
    sighting->number = number;
    sighting->bus_number = NO_NUMBER;
    sighting->facts = json_object();
    return sighting;
}

void sighting_free(Sighting *sighting)
{
    if (!sighting)
        return;
    free(sighting->name);
    free(sighting->uuid);
    free(sighting->bus_id);
    json_decref(sighting->facts);
    free(sighting);
}

void sighting_set_uuid(Sighting *sighting, const char *text)
{
    const char *digits = scan(text, "GPU-");
    if (digits && strspn(digits, "0123456789abcdef-") == UUID_LENGTH - strlen("GPU-"))
        text_assign(&sighting->uuid, word_between(text, text + UUID_LENGTH).text);
}

void sighting_set_bus_id(Sighting *sighting, const char *text)
{
    char *bus_id = bus_id_normalize(text);
    if (bus_id) {
        free(sighting->bus_id);
        sighting->bus_id = bus_id;
        int domain;
        scan(bus_id, "%x:%x", &domain, &sighting->bus_number);
    }
}

void sighting_set_bus(Sighting *sighting, int domain, int bus, int slot)
{
    AUTO_FREE char *text = text_format("%x:%x:%x", domain, bus, slot);
    sighting_set_bus_id(sighting, text);
}

void sighting_set_throttle(Sighting *sighting, int reason, bool active)
{
    sighting->readings[reason] = 1;
    sighting->active[reason] = active;
}

static const char *without_maker(const char *name)
{
    for (const char *rest; (rest = scan(name, "NVIDIA ")) || (rest = scan(name, "Tesla "));)
        name = rest;
    return name;
}

bool sighting_names_agree(const Sighting *a, const Sighting *b)
{
    if (!a->name || !b->name || a->chip_name || b->chip_name)
        return true;
    const char *left = without_maker(a->name), *right = without_maker(b->name);
    while (*left && *left == *right) {
        left++;
        right++;
    }
    /* nvidia-smi's table shortens a name with dots, and CUDA adds a MIG profile to it. */
    return (!*left && (!*right || scan(right, " MIG"))) || (!*right && scan(left, " MIG")) ||
           scan(left, " ...") || scan(right, " ...");
}

bool sighting_is_busy(const Sighting *sighting)
{
    return fact_number(sighting->facts, FACT_UTILIZATION) >= BUSY_PERCENT;
}

bool throttle_depends_on_load(int reason)
{
    return text_equal(throttle_reasons[reason], THROTTLE_IDLE) ||
           text_equal(throttle_reasons[reason], THROTTLE_POWER_CAP);
}

static bool is_held_back(const Sighting *sighting)
{
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        if (sighting->active[reason] > 0 && !throttle_depends_on_load(reason))
            return true;
    return false;
}

static void forget_moment(Sighting *sighting, bool with_reasons)
{
    for (size_t i = 0; i < COUNT_OF(momentary_facts); i++)
        fact_remove(sighting->facts, momentary_facts[i]);
    for (int reason = 0; with_reasons && reason < THROTTLE_REASON_COUNT; reason++)
        if (throttle_depends_on_load(reason))
            sighting->readings[reason] = sighting->active[reason] = 0;
}

static bool shows_idle(const Sighting *sighting)
{
    return fact_number(sighting->facts, FACT_UTILIZATION) < BUSY_PERCENT || sighting->active[0] > 0;
}

/* Keeps the moment that says most: under load rather than idle, held back rather than free. */
static void choose_moment(Sighting *earlier, Sighting *later)
{
    if (sighting_is_busy(later) && !sighting_is_busy(earlier) && shows_idle(earlier))
        forget_moment(earlier, true);
    else if (sighting_is_busy(earlier) && shows_idle(later))
        forget_moment(later, true);
    else if (is_held_back(earlier) && !is_held_back(later) && later->readings[0] > 0)
        forget_moment(later, false);
}

static bool shows_any(Facts *facts, const char *prefix)
{
    const char *name;
    json_t *value;
    json_object_foreach(facts, name, value)
        if (*name == *prefix && text_starts_with(name, prefix))
            return true;
    return false;
}

static void keep_peaks(Facts *earlier, Facts *later)
{
    if (!shows_any(later, "pcie_") && !shows_any(later, "ecc_"))
        return;
    if (fact_number(later, FACT_PCIE_WIDTH) > fact_number(earlier, FACT_PCIE_WIDTH))
        fact_remove(earlier, FACT_PCIE_WIDTH_DOWNGRADED);
    if (fact_number(later, FACT_PCIE_WIDTH) < fact_number(earlier, FACT_PCIE_WIDTH))
        fact_remove(later, FACT_PCIE_WIDTH_DOWNGRADED);
    if (fact_is_true(earlier, FACT_PCIE_UNDER_LOAD))
        fact_remove(later, FACT_PCIE_UNDER_LOAD);
    for (size_t i = 0; i < COUNT_OF(peak_facts); i++)
        if (fact_number(later, peak_facts[i]) < fact_number(earlier, peak_facts[i]))
            fact_remove(later, peak_facts[i]);
}

/* Link states and error counts come from different commands. */
static void combine_nvlinks(const Facts *earlier, Facts *later)
{
    json_t *old = fact_get(earlier, FACT_NVLINKS), *new = fact_get(later, FACT_NVLINKS);
    for (size_t i = 0; old && i < json_array_size(new); i++) {
        json_t *link = json_array_get(new, i), *same = NULL;
        for (size_t j = 0; j < json_array_size(old) && !same; j++)
            if (member_number(json_array_get(old, j), "link") == member_number(link, "link"))
                same = json_array_get(old, j);
        if (same)
            json_object_update(same, link);
        else
            json_array_append(old, link);
    }
    if (old && json_array_size(new) > 0)
        fact_remove(later, FACT_NVLINKS);
}

static void absorb_identity(Sighting *sighting, const Sighting *later)
{
    bool better_name =
        !sighting->name || (!later->chip_name && !text_contains(later->name, "...") &&
                            (sighting->chip_name || strstr(sighting->name, "...")));
    if (later->name && better_name) {
        text_assign(&sighting->name, later->name);
        sighting->chip_name = later->chip_name;
    }
    if (!sighting->uuid)
        sighting->uuid = text_copy(later->uuid);
    if (!sighting->bus_id)
        sighting->bus_id = text_copy(later->bus_id);
    if (sighting->bus_number == NO_NUMBER)
        sighting->bus_number = later->bus_number;
    sighting->mentioned &= later->mentioned;
}

void sighting_absorb(Sighting *sighting, Sighting *later)
{
    absorb_identity(sighting, later);
    choose_moment(sighting, later);
    keep_peaks(sighting->facts, later->facts);
    combine_nvlinks(sighting->facts, later->facts);
    json_object_update(sighting->facts, later->facts);
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        sighting->readings[reason] += later->readings[reason];
        sighting->active[reason] += later->active[reason];
    }
}

void sighting_absorb_saved(Sighting *sighting, const Sighting *other)
{
    absorb_identity(sighting, other);
    join_saved_gpu_facts(sighting->facts, other->facts);
    sighting_count_throttle(sighting);
}

void sighting_count_throttle(Sighting *sighting)
{
    const json_t *shares = fact_get(sighting->facts, FACT_THROTTLE);
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        double share = member_number(shares, throttle_reasons[reason]);
        sighting->readings[reason] = known(share);
        sighting->active[reason] = known(share) ? share : 0;
    }
}

void sighting_settle(Sighting *sighting)
{
    json_t *shares = json_object();
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        if (sighting->readings[reason] > 0)
            member_set_number(shares, throttle_reasons[reason],
                              sighting->active[reason] / sighting->readings[reason]);
    /* Not by fact_set(), which would drop the origin of these readings. */
    if (json_object_size(shares) > 0)
        member_set(sighting->facts, fact_catalog[FACT_THROTTLE].name, json_incref(shares));
    json_decref(shares);
}
