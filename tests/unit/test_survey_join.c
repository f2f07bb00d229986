/* One device for each GPU, however many OpenCL drivers offer it. */
#include "support/unit.h"
#include "worker/survey.h"

/* The first driver gives no address; the second gives the first card's. */
static Report *joined(int cards_on_bus)
{
    Report *report = report_new(NULL), *found = report_new(NULL);
    for (int i = 0; i < cards_on_bus; i++)
        fact_append(report->host, HOST_PCI_CARDS, json_pack("{ss}", "vendor", "amd"));
    for (int ordinal = 0; ordinal < 2; ordinal++)
        fact_set_text(report_add_device(found, ordinal, "Radeon")->facts, FACT_VENDOR, "amd");
    found->devices.items[1]->bus_id = text_copy("0000:03:00.0");
    survey_join(report, found, "opencl");
    return report;
}

TEST(a_card_that_two_drivers_offer_is_one_gpu)
{
    AUTO_REPORT Report *report = joined(1);
    assert_int_equal(report->devices.count, 1);
    assert_string_equal(report->devices.items[0]->bus_id, "0000:03:00.0");
}

TEST(a_device_without_an_address_can_be_a_second_card)
{
    AUTO_REPORT Report *report = joined(2);
    assert_int_equal(report->devices.count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_that_two_drivers_offer_is_one_gpu),
        cmocka_unit_test(a_device_without_an_address_can_be_a_second_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
