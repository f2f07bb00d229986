/* The limits of a GPU's memory and arithmetic. */
#include "hardware/limits.h"

#include "hardware/cards.h"

#include <stdlib.h>
#include <string.h>

/* The largest slice short of a whole card has half of its memory. */
#define MOST_OF_A_CARD 0.75

/* Fused multiply-adds in one SM in one clock; 0 for none, or not known. */
typedef struct {
    int capability, fp32, fp64, tensor;
} Architecture;

static const Architecture architectures[] = {
    {30, 192, 8, 0},     {35, 192, 0, 0},      {37, 192, 64, 0}, {50, 128, 4, 0},
    {52, 128, 4, 0},     {53, 128, 4, 0},      {60, 64, 32, 0},  {61, 128, 4, 0},
    {62, 128, 4, 0},     {70, 64, 32, 512},    {72, 64, 2, 512}, {75, 64, 2, 512},
    {80, 64, 32, 1024},  {86, 128, 2, 512},    {87, 128, 2, 0},  {89, 128, 2, 512},
    {90, 128, 64, 2048}, {100, 128, 64, 4096}, {103, 128, 0, 0}, {120, 128, 2, 512},
    {121, 128, 2, 0},
};

static double positive(double value)
{
    return value > 0 && known(value) ? value : NAN;
}

static double either(double first, double second)
{
    return first > 0 ? first : positive(second);
}

int limit_compute_capability(const Device *device)
{
    int major = fact_int(device->facts, FACT_CC_MAJOR, 0);
    int minor = fact_int(device->facts, FACT_CC_MINOR, -1);
    const Card *card = card_named(device->name);
    if (!card_is_nvidia(device))
        return 0;
    if (major > 0 && major < 100 && minor >= 0 && minor < 10)
        return major * 10 + minor;
    return card ? card->cc_major * 10 + card->cc_minor : 0;
}

static Architecture architecture_of(const Device *device)
{
    int capability = limit_compute_capability(device);
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].capability == capability)
            return architectures[i];
    return (Architecture){0};
}

/* A slice gets whole eighths of the memory, and bandwidth to match. */
static double slice_memory_rate(const Device *device, const Card *card)
{
    const char *profile = card_mig_profile(device);
    const char *size = profile ? strstr(profile, "g.") : NULL;
    if (!size || !card || !card->memory_gb)
        return NAN;
    double eighths = round(8 * strtod(size + strlen("g."), NULL) / card->memory_gb);
    return positive(card->memory_rate * fmin(eighths, 8) / 8);
}

double limit_memory(const Device *device)
{
    const Facts *facts = device->facts;
    const Card *card = card_named(device->name);
    /* Memory shared with the CPU has no rate of its own, and drivers misstate its clock. */
    if (fact_is_true(facts, FACT_INTEGRATED) || fact_is_true(facts, FACT_IS_CPU))
        return NAN;
    /* Only NVIDIA states the clock so that two transfers a cycle holds for every kind of memory.
     * Other cards can be partitioned, which shows in their compute units. */
    if (!card_is_nvidia(device))
        return card && !(fact_number(facts, FACT_SM_COUNT) < card->sm_count)
                   ? positive(card->memory_rate)
                   : NAN;

    double rate = positive(positive(fact_number(facts, FACT_MEMORY_BUS_BITS)) / 8 *
                           fact_number(facts, FACT_RATED_MEMORY_MHZ) * 2 / 1000);
    /* A slice's bus may be given as its own or as the whole card's. */
    if (card_is_sliced(device))
        return card && rate < MOST_OF_A_CARD * card->memory_rate ? rate
                                                                 : slice_memory_rate(device, card);
    return either(rate, card ? card->memory_rate : NAN);
}

double limit_sm_mhz(const Device *device)
{
    const Card *card = card_named(device->name);
    return either(fact_number(device->facts, FACT_RATED_SM_MHZ), card ? card->boost_mhz : NAN);
}

static double throughput(const Device *device, double lanes)
{
    const Card *card = card_is_sliced(device) ? NULL : card_named(device->name);
    double sms = either(fact_number(device->facts, FACT_SM_COUNT), card ? card->sm_count : NAN);
    return positive(sms * lanes * 2 * limit_sm_mhz(device) / 1e6);
}

static double fp32_lanes(const Device *device)
{
    return either(architecture_of(device).fp32, fact_number(device->facts, FACT_FP32_LANES));
}

static bool has_trait(const Device *device, unsigned traits)
{
    const Card *card = card_named(device->name);
    return card && (card->traits & traits);
}

double limit_fp32(const Device *device)
{
    /* Mining cards run multiply-adds at a fraction of their architecture's rate. */
    return text_contains(device->name, "CMP ") ? NAN : throughput(device, fp32_lanes(device));
}

double limit_fp64(const Device *device)
{
    if (has_trait(device, TRAIT_CAPPED_MATH) || !known(limit_fp32(device)))
        return NAN;
    /* Drivers have overstated the rate, so the lower of the two counts. */
    double by_ratio = fp32_lanes(device) / positive(fact_number(device->facts, FACT_FP64_RATIO));
    return throughput(device, fmin(by_ratio, positive(architecture_of(device).fp64)));
}

double limit_tensor(const Device *device)
{
    if (has_trait(device, TRAIT_CAPPED_MATH | TRAIT_NO_TENSOR) ||
        text_contains(device->name, "GTX") || !known(limit_fp32(device)))
        return NAN;
    bool halved =
        card_named(device->name) ? has_trait(device, TRAIT_HALF_TENSOR) : card_is_geforce(device);
    return throughput(device, architecture_of(device).tensor / (halved ? 2.0 : 1.0));
}
