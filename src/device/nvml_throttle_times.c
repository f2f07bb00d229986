/* How long each reason has lowered a card's clock: nvidia-smi's "Clocks Event Reasons Counters". */
#include "device/nvml_facts.h"

static const char *const slowdowns[] = {THROTTLE_SW_THERMAL, THROTTLE_HW_THERMAL,
                                        THROTTLE_POWER_BRAKE};

/* Positions in the request. */
enum {
    POWER_CAP,
    SYNC_BOOST,
    EARLIER,
    LATER = EARLIER + COUNT_OF(slowdowns),
    REQUESTED = LATER + COUNT_OF(slowdowns)
};

static double seconds_of(const nvmlFieldValue_t *field)
{
    bool counter = field->nvmlReturn == NVML_OK &&
                   (field->valueType == NVML_ULONGLONG || field->valueType == NVML_ULONG);
    return counter ? (double)field->value.ullVal / 1e9 : NAN;
}

static bool are_slowdown_counters(const nvmlFieldValue_t *fields)
{
    for (size_t i = 0; i < COUNT_OF(slowdowns); i++)
        if (!known(seconds_of(&fields[i])))
            return false;
    return true;
}

void nvml_read_throttle_times(nvmlDevice_t card, Facts *facts)
{
    nvmlFieldValue_t fields[REQUESTED] = {
        [POWER_CAP] = {.fieldId = NVML_FIELD_POWER_CAP_TIME},
        [SYNC_BOOST] = {.fieldId = NVML_FIELD_SYNC_BOOST_TIME},
    };
    for (unsigned i = 0; i < COUNT_OF(slowdowns); i++) {
        fields[EARLIER + i].fieldId = NVML_FIELD_EARLIER_SLOWDOWN_TIMES + i;
        fields[LATER + i].fieldId = NVML_FIELD_SLOWDOWN_TIMES + i;
    }
    nvmlReturn_t result = NVML_CALL(fields, card, REQUESTED, fields);
    if (result != NVML_OK) {
        fact_set_unknown(facts, FACT_THROTTLE_SECONDS, nvml_reason(result));
        return;
    }
    json_auto_t *times = json_object();
    member_set_number(times, THROTTLE_POWER_CAP, seconds_of(&fields[POWER_CAP]));
    member_set_number(times, THROTTLE_SYNC_BOOST, seconds_of(&fields[SYNC_BOOST]));
    /* A driver has power smoothing's settings in the other place, and does not say which is which.
     * So the counters are taken only if just one place answers as three counters do. */
    bool earlier = are_slowdown_counters(&fields[EARLIER]);
    if (earlier != are_slowdown_counters(&fields[LATER]))
        for (size_t i = 0; i < COUNT_OF(slowdowns); i++)
            member_set_number(times, slowdowns[i],
                              seconds_of(&fields[(earlier ? EARLIER : LATER) + i]));
    if (json_object_size(times) > 0)
        fact_set(facts, FACT_THROTTLE_SECONDS, json_incref(times));
    else
        fact_set_unknown(facts, FACT_THROTTLE_SECONDS, nvml_reason(NVML_UNSUPPORTED));
}
