/* Reading NVLinks from old and new drivers, whose functions are replaced by the ones here. */
#include "device/nvml_facts.h"
#include "support/unit.h"

#include <stdio.h>

#define NVML_INVALID 2

static nvmlReturn_t three_links_one_down(__attribute__((unused)) nvmlDevice_t card, unsigned link,
                                         nvmlEnableState_t *state)
{
    *state = link != 1;
    return link < 3 ? NVML_OK : NVML_INVALID;
}

static nvmlReturn_t no_links(__attribute__((unused)) nvmlDevice_t card,
                             __attribute__((unused)) unsigned link, nvmlEnableState_t *state)
{
    *state = 0;
    return NVML_UNSUPPORTED;
}

static nvmlReturn_t gpu_then_hidden_switch(__attribute__((unused)) nvmlDevice_t card, unsigned link,
                                           nvmlPciInfo_t *pci)
{
    snprintf(pci->busId, sizeof pci->busId, link ? "FFFFFFFF:FF:FF.0" : "00000000:3B:00.0");
    return NVML_OK;
}

static nvmlReturn_t older_counters(__attribute__((unused)) nvmlDevice_t card, unsigned link,
                                   nvmlNvLinkErrorCounter_t counter, unsigned long long *value)
{
    *value = 10 * link + counter;
    return NVML_OK;
}

static nvmlReturn_t newer_fields(__attribute__((unused)) nvmlDevice_t card,
                                 __attribute__((unused)) int count, nvmlFieldValue_t *field)
{
    static const unsigned values[][2] = {{164, 26562}, {161, 7}, {170, 10}, {172, 44712}};
    field->valueType = 1;
    field->nvmlReturn = NVML_UNSUPPORTED;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (values[i][0] == field->fieldId) {
            field->value.uiVal = values[i][1];
            field->nvmlReturn = NVML_OK;
        }
    return NVML_OK;
}

static Facts *read_with(NvmlApi api)
{
    Facts *facts = json_object();
    nvml = api;
    nvml_read_nvlinks(NULL, facts);
    return facts;
}

TEST(an_older_driver_gives_ends_and_counters)
{
    json_auto_t *facts = read_with((NvmlApi){.nvlink_state = three_links_one_down,
                                             .nvlink_remote = gpu_then_hidden_switch,
                                             .nvlink_errors = older_counters});
    const json_t *links = fact_get(facts, FACT_NVLINKS);
    assert_int_equal(json_array_size(links), 3);
    assert_string_equal(member_text(json_array_get(links, 0), "remote_bus_id"), "0000:3b:00.0");
    assert_false(member_known(json_array_get(links, 0), "rate"));
    assert_true(member_is_false(json_array_get(links, 1), "active"));
    assert_string_equal(member_text(json_array_get(links, 2), "remote"), "switch");
    assert_near(member_number(json_array_get(links, 2), "recovery_errors"), 21, 0);
    assert_false(fact_known(facts, FACT_C2C_RATE));
}

TEST(a_newer_driver_gives_fields)
{
    json_auto_t *facts =
        read_with((NvmlApi){.nvlink_state = three_links_one_down, .fields = newer_fields});
    const json_t *link = json_array_get(fact_get(facts, FACT_NVLINKS), 0);
    assert_near(member_number(link, "rate"), 26.562, 1e-9);
    assert_near(member_number(link, "replay_errors"), 7, 0);
    assert_false(member_known(link, "crc_errors"));
    assert_near(fact_number(facts, FACT_C2C_RATE), 447.12, 1e-9);
}

TEST(having_no_links_differs_from_not_saying)
{
    json_auto_t *none = read_with((NvmlApi){.nvlink_state = no_links});
    json_auto_t *silent = read_with((NvmlApi){0});
    assert_true(fact_known(none, FACT_NVLINKS));
    assert_int_equal(json_array_size(fact_get(none, FACT_NVLINKS)), 0);
    assert_non_null(fact_reason(silent, FACT_NVLINKS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_older_driver_gives_ends_and_counters),
        cmocka_unit_test(a_newer_driver_gives_fields),
        cmocka_unit_test(having_no_links_differs_from_not_saying),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
