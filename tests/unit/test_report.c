#include "model/anonymize.h"
#include "model/json.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define START "{\"format\": 1, \"devices\": [{\"index\": 0}, {\"index\": 1}]"

static Report *load(const char *text, Error *error)
{
    return report_from_text(text, strlen(text), error);
}

TEST(a_report_survives_saving_with_members_that_this_version_lacks)
{
    Error error = {0};
    AUTO_REPORT Report *report =
        load(START ", \"later\": {\"a\": [1]}, \"ignore\": [{\"cause\": \"c\", \"device\": 1}],"
                   "\"measurements\": [{\"id\": \"m\", \"unit\": \"u\", \"devices\": [1, 0],"
                   "\"points\": [[1, 0.1]], \"matrix\": [[null, 48.3], [48.2, null]]}]}",
             &error);
    assert_non_null(report);
    AUTO_FREE char *saved = report_to_text(report);
    AUTO_REPORT Report *again = load(saved, &error);
    AUTO_FREE char *saved_again = report_to_text(again);
    assert_string_equal(saved, saved_again);
    assert_near(*measurement_cell(again->measurements.items[0], 0, 1), 48.3, 0);
    assert_false(known(*measurement_cell(again->measurements.items[0], 1, 1)));
    assert_int_equal(again->waivers.items[0].device, 1);
    assert_true(member_known(again->sections, "later"));
}

TEST(a_damaged_report_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"{\"format\": 2}", "newer gpuwhy"},
        {"{\"format\": \"1\", \"devices\": []}", "\"format\""},
        {"{\"format\": 1}", "list of devices"},
        {START, "line 1"},
        {"{\"format\": 1, \"devices\": [{\"index\": 0}, {\"index\": 0}]}", "same index"},
        {"{\"format\": 1, \"devices\": [{\"index\": -1}]}", "index"},
        {START ", \"measurements\": 3}", "wrong type"},
        {START ", \"measurements\": [{\"id\": \"m\", \"unit\": \"u\", \"value\": \"9\"}]}",
         "value"},
        {START ", \"measurements\": [{\"id\": \"m\", \"unit\": \"u\", \"devices\": [7]}]}",
         "does not list"},
        {START ", \"measurements\": [{\"id\": \"m\", \"unit\": \"u\", \"devices\": [0, 1],"
               "\"matrix\": [[1, 2], [3]]}]}",
         "matrix"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_null(load(cases[i][0], &error));
        assert_mentions(error.message, cases[i][1]);
    }
}

TEST(control_characters_are_not_loaded)
{
    AUTO_REPORT Report *report =
        load(START ", \"host\": {\"name\": \"a\\u001b[2J\\u009b\\u202e\\u00e9\\n\"}}", &(Error){0});
    assert_string_equal(report->host_name, "a?[2J??\xc3\xa9 ");
}

TEST(an_unknown_fact_keeps_its_reason_until_it_is_known)
{
    json_auto_t *facts = json_object(), *newer = json_object();
    fact_set_unknown(facts, FACT_POWER_W, "not supported");
    fact_set_number(facts, FACT_POWER_W, NAN);
    assert_false(fact_known(facts, FACT_POWER_W));
    assert_string_equal(fact_reason(facts, FACT_POWER_W), "not supported");
    fact_set_number(newer, FACT_POWER_W, 70);
    facts_merge(facts, newer);
    assert_null(fact_reason(facts, FACT_POWER_W));
    assert_near(fact_number(facts, FACT_POWER_W), 70, 0);
}

TEST(a_second_measurement_replaces_only_its_own_variant)
{
    AUTO_REPORT Report *report = report_new("check");
    report_measure(report, FIGURE_HOST_TO_DEVICE, 0, 1);
    member_set_text(report_measure(report, FIGURE_HOST_TO_DEVICE, 0, 2)->params, "numa", "far");
    Report *part = report_new(NULL);
    report_measure(part, FIGURE_HOST_TO_DEVICE, 0, 3);
    report_absorb(report, part);
    assert_int_equal(report->measurements.count, 2);
    assert_near(report_value(report, FIGURE_HOST_TO_DEVICE, 0), 3, 0);
}

TEST(names_are_removed_from_messages_too)
{
    AUTO_REPORT Report *report = report_new("check");
    text_assign(&report->host_name, "gpu");
    Measurement *unlisted = report_measure(report, FIGURE_NONE, NO_DEVICE, 1);
    text_assign(&unlisted->id, "gpu.thing");
    text_assign(&unlisted->unit, "u");
    report_incident(report, INCIDENT_DRIVER, NO_DEVICE, "cuda",
                    "gpu: pid=7, name=mine, GPU-12345678-ab in /home/me/lib.so and /dev/nvidia0");
    AUTO_REPORT Report *copy = report_anonymized(report);
    assert_null(copy->host_name);
    assert_string_equal(copy->incidents.items[0]->message,
                        "(host): pid=7, name=(process), (uuid) in (path) and /dev/nvidia0");
    assert_string_equal(copy->measurements.items[0]->id, "gpu.thing");
}

TEST(bus_ids_have_one_form)
{
    static const char *const same[] = {"00000000:3B:00.0", "3b:00.0", "0000:3b:00"};
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        AUTO_FREE char *bus_id = bus_id_normalize(same[i]);
        assert_string_equal(bus_id, "0000:3b:00.0");
    }
    static const char *const other[] = {"", "3b", "3b:", "0:0:0:0.0", "100:00.0", "3b:00.8"};
    for (size_t i = 0; i < COUNT_OF(other); i++)
        assert_null(bus_id_normalize(other[i]));
}

TEST(figures_and_lists_read_well)
{
    assert_string_equal(text_figure(3351.6).text, "3,352");
    assert_string_equal(text_figure(99.96).text, "100");
    assert_string_equal(text_figure(-1234567).text, "-1,234,567");
    assert_string_equal(text_bytes(1.5 * GIB).text, "1.5 GiB");
    assert_string_equal(text_seconds(3.8e-6).text, "3.80 us");
    int members[] = {5, 0, 2, 1, 7, 8};
    AUTO_FREE char *list = indices_describe(&(Indices){members, COUNT_OF(members)});
    assert_string_equal(list, "GPUs 0-2, 5, 7, 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_survives_saving_with_members_that_this_version_lacks),
        cmocka_unit_test(a_damaged_report_is_refused_with_the_reason),
        cmocka_unit_test(control_characters_are_not_loaded),
        cmocka_unit_test(an_unknown_fact_keeps_its_reason_until_it_is_known),
        cmocka_unit_test(a_second_measurement_replaces_only_its_own_variant),
        cmocka_unit_test(names_are_removed_from_messages_too),
        cmocka_unit_test(bus_ids_have_one_form),
        cmocka_unit_test(figures_and_lists_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
