/* Each cause in the card: where it must fire, and a near miss where it must not. */
#include "support/healthy.h"

#define COMPUTING "{'processes': [{'pid': 668, 'process_name': 'train', 'kind': 'compute'}]}"

static void slow_the_clock(Report *report, double share)
{
    plant_figure(report, 0, FIGURE_CLOCK_SM, 1980 * share);
    plant_figure(report, 0, FIGURE_COMPUTE_FP32, 66 * share);
}

TEST(lost_time_is_a_shared_gpu_and_explains_the_shortfall)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, COMPUTING);
    plant_figure(report, 0, FIGURE_TIME_LOST, 0.53);
    slow_the_clock(report, 0.5);
    assert_alarms(report, "shared-gpu slow-compute");
    assert_true(has_evidence(found(report, CAUSE_SHARED_GPU), "668 (train)"));
    assert_true(causes_contain(&found(report, CAUSE_SLOW_COMPUTE)->caused_by, CAUSE_SHARED_GPU));
    assert_near(found(report, CAUSE_SHARED_GPU)->explains, 1, 0);
    assert_string_equal(
        report->diagnosis.answer,
        "GPU 0 (NVIDIA H100 80GB HBM3) is slow: another process takes 53% of its time.");
}

TEST(a_compositor_is_not_a_second_user_but_a_game_is)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0,
              "{'processes': [{'pid': 9, 'kind': 'graphics'}], 'utilization_percent': 20}");
    plant_figure(report, 0, FIGURE_TIME_LOST, 0.08);
    assert_alarms(report, "");
    assert_true(is_ruled_out(report, CAUSE_SHARED_GPU));
    plant_figure(report, 0, FIGURE_TIME_LOST, 0.5);
    assert_alarms(report, "shared-gpu");
}

TEST(an_idle_process_is_a_note_until_it_holds_the_memory)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, COMPUTING);
    assert_alarms(report, "");
    assert_true(is_found(report, CAUSE_SHARED_GPU));
    plant_gpu(report, 0, "{'memory_used_bytes': 84e9}");
    assert_alarms(report, "shared-gpu");
}

TEST(withheld_sms_are_a_shared_gpu)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_figure(report, 0, FIGURE_SM_USABLE, 66);
    plant_figure(report, 0, FIGURE_COMPUTE_FP32, 33);
    assert_alarms(report, "shared-gpu slow-compute");
    assert_near(found(report, CAUSE_SLOW_COMPUTE)->explains, 1, 0);
}

TEST(one_pasted_process_is_the_users_own)
{
    AUTO_REPORT Report *report =
        bare_paste("NVIDIA H200",
                   "{'utilization_percent': 100, 'processes': [{'pid': 1, 'memory_bytes': 9e9}]}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'processes': [{'memory_bytes': 9e9}, {'memory_bytes': 5e8}]}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'processes': [{'memory_bytes': 9e9}, {'memory_bytes': 9e9}]}");
    assert_alarms(report, "shared-gpu");
}

TEST(one_card_selected_twice_is_neither_shared_nor_its_own_sibling)
{
    AUTO_REPORT Report *report = healthy_check(2);
    plant_gpu(report, 1, "{'same_as': 0}");
    plant_figure(report, 0, FIGURE_TIME_LOST, 0.5);
    plant_figure(report, 1, FIGURE_MEMORY_READ, 2700);
    assert_alarms(report, "");
}

TEST(a_slice_is_healthy_and_the_answer_gives_its_cost)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'mig_enabled': true, 'mig_profile': '1g.10gb', 'sm_count': 16}");
    plant_figure(report, 0, FIGURE_SM_USABLE, 16);
    plant_figure(report, 0, FIGURE_MEMORY_READ, 400);
    plant_figure(report, 0, FIGURE_MEMORY_COPY, 380);
    plant_figure(report, 0, FIGURE_COMPUTE_FP32, 8);
    assert_alarms(report, "");
    assert_mentions(report->diagnosis.answer, "MIG slice with 16 of the card's 132 SMs");
    assert_true(has_evidence(found(report, CAUSE_MIG_SLICE), "419 of the card's 3,352"));
}

TEST(a_lowered_power_limit_warns_and_the_default_cap_does_not)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'throttle': {'power_cap': 1}}");
    slow_the_clock(report, 0.65);
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'power_limit_w': 300, 'power_requested_w': 300}");
    assert_alarms(report, "power-limit slow-compute");
    assert_mentions(found(report, CAUSE_POWER_LIMIT)->fix, "nvidia-smi -pl 700");
    plant_gpu(report, 0, "{'power_requested_w': 700}");
    assert_alarms(report, "power-limit slow-compute");
    assert_mentions(found(report, CAUSE_POWER_LIMIT)->fix, "BMC");
}

TEST(a_power_cap_far_below_the_base_clock_warns_at_any_limit)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'throttle': {'power_cap': 1}}");
    slow_the_clock(report, 0.11);
    assert_alarms(report, "power-limit slow-compute");
}

TEST(the_brake_and_heat_account_for_the_hardware_flag)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'throttle': {'hw_slowdown': 0.1}}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'throttle': {'hw_slowdown': 1}}");
    slow_the_clock(report, 0.25);
    assert_alarms(report, "hw-slowdown slow-compute");
    plant_gpu(report, 0, "{'throttle': {'power_brake': 1}}");
    assert_alarms(report, "power-brake slow-compute");
    plant_gpu(report, 0, "{'throttle': {'power_brake': 0, 'hw_thermal': 1}}");
    assert_alarms(report, "slow-compute thermal-slowdown");
}

TEST(only_a_sustained_load_rules_heat_out)
{
    AUTO_REPORT Report *report = healthy_check(1);
    assert_alarms(report, "");
    assert_string_equal(why_not_checked(report, CAUSE_THERMAL_SLOWDOWN), "use --deep");
    plant_curve(report, 0, FIGURE_SUSTAINED_THROUGHPUT, 800, 400);
    plant_curve(report, 0, FIGURE_SUSTAINED_CLOCK, 1900, 950);
    plant_gpu(report, 0, "{'sustained_throttle': {'power_cap': 1, 'sw_thermal': 0}}");
    assert_alarms(report, "");
    assert_true(is_ruled_out(report, CAUSE_THERMAL_SLOWDOWN));
    plant_gpu(report, 0, "{'sustained_throttle': {'sw_thermal': 0.6}}");
    assert_alarms(report, "slow-compute thermal-slowdown");
    assert_near(found(report, CAUSE_THERMAL_SLOWDOWN)->explains, 1, 0);
}

TEST(a_cool_idle_card_is_not_hot_whatever_its_flag)
{
    AUTO_REPORT Report *report = bare_paste(
        NULL, "{'throttle': {'idle': 1, 'sw_thermal': 1, 'power_cap': 1}, 'temperature_c': 41}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'throttle': {'idle': 0}}");
    assert_alarms(report, "thermal-slowdown");
    plant_gpu(report, 0, "{'throttle': null, 'temperature_c': 81, 'thermal_margin_c': 13}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'temperature_c': 93, 'thermal_margin_c': null}");
    assert_alarms(report, "thermal-slowdown");
}

TEST(past_slowdowns_are_notes)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'throttle_seconds': {'sw_thermal': 1, 'power_brake': 0}}");
    assert_alarms(report, "");
    assert_false(is_found(report, CAUSE_THERMAL_SLOWDOWN));
    plant_gpu(report, 0, "{'throttle_seconds': {'sw_thermal': 900, 'power_brake': 900}}");
    assert_alarms(report, "");
    assert_true(is_found(report, CAUSE_THERMAL_SLOWDOWN) && is_found(report, CAUSE_POWER_BRAKE));
}

TEST(a_clock_that_is_low_for_no_reason_is_a_setting)
{
    AUTO_REPORT Report *report = healthy_check(1);
    slow_the_clock(report, 0.9);
    assert_alarms(report, "");
    slow_the_clock(report, 0.6);
    assert_alarms(report, "clock-limit slow-compute");
    slow_the_clock(report, 1);
    plant_gpu(report, 0, "{'memory_mhz': 1593}");
    plant_figure(report, 0, FIGURE_MEMORY_READ, 1950);
    plant_figure(report, 0, FIGURE_MEMORY_COPY, 1850);
    assert_alarms(report, "clock-limit slow-memory");
    assert_near(found(report, CAUSE_SLOW_MEMORY)->explains, 1, 0);
}

TEST(an_idle_clock_is_no_limit_but_a_lowered_setting_is)
{
    AUTO_REPORT Report *report = bare_paste(
        "Tesla T4", "{'sm_mhz': 300, 'utilization_percent': 0, 'throttle': {'power_cap': 0},"
                    "'application_sm_mhz': 585, 'default_application_sm_mhz': 585}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'application_sm_mhz': 300}");
    assert_alarms(report, "clock-limit");
}

TEST(memory_errors_are_graded)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'ecc_corrected': 3}");
    assert_alarms(report, "");
    assert_true(is_ruled_out(report, CAUSE_MEMORY_ERRORS));
    plant_gpu(report, 0, "{'rows_remapped_uncorrected': 1}");
    assert_alarms(report, "");
    assert_true(is_found(report, CAUSE_MEMORY_ERRORS));
    plant_gpu(report, 0, "{'remap_pending': true}");
    assert_alarms(report, "memory-errors");
    assert_int_equal(found(report, CAUSE_MEMORY_ERRORS)->severity, SEVERITY_FAULT);
}

TEST(a_programs_own_xid_is_a_note)
{
    AUTO_REPORT Report *report = healthy_check(2);
    plant(report->host, "{'xids': [{'xid': 31, 'bus_id': '0000:01:00.0'}]}");
    assert_alarms(report, "");
    plant(report->host, "{'xids': [{'xid': 45, 'bus_id': '0000:02:00.0'}, {'xid': 48, 'bus_id': "
                        "'0000:02:00.0'}, 7]}");
    assert_alarms(report, "xid-error");
    assert_mentions(report->diagnosis.answer, "GPU 1 ");
    assert_mentions(report->diagnosis.answer, "Xid 48");
}

TEST(each_incident_has_a_cause_and_a_next_step)
{
    static const CauseId causes[] = {
        [INCIDENT_HANG] = CAUSE_GPU_HANG,         [INCIDENT_CRASH] = CAUSE_DRIVER_PROBLEM,
        [INCIDENT_DRIVER] = CAUSE_DRIVER_PROBLEM, [INCIDENT_LOST] = CAUSE_GPU_MISSING,
        [INCIDENT_WRONG_DATA] = CAUSE_WRONG_DATA,
    };
    for (size_t kind = 0; kind < COUNT_OF(causes); kind++) {
        AUTO_REPORT Report *report = healthy_check(2);
        report_incident(report, (IncidentKind)kind, 1, "compute", "It went wrong.");
        assert_alarms(report, cause_catalog[causes[kind]].id);
        const Finding *finding = found(report, causes[kind]);
        assert_true(has_evidence(finding, "It went wrong.") && finding->fix);
        assert_false(indices_contain(&finding->devices, 0));
    }
}

TEST(running_out_of_time_is_unknown_and_no_fault)
{
    AUTO_REPORT Report *report = healthy_check(1);
    report_incident(report, INCIDENT_UNAVAILABLE, 0, figure_catalog[FIGURE_COMPUTE_TENSOR].id,
                    "It has none.");
    assert_alarms(report, "");
    assert_int_equal(report->diagnosis.verdict, VERDICT_HEALTHY);
    report_incident(report, INCIDENT_OUT_OF_TIME, 0, "copies", "Time ran out.");
    assert_alarms(report, "");
    assert_int_equal(report->diagnosis.verdict, VERDICT_UNKNOWN);
    assert_mentions(report->diagnosis.next_step, "--timeout");
}

static void plant_second_card(Report *report, const char *vendor, const char *state)
{
    AUTO_FREE char *json =
        text_format("{'pci_cards': [{'vendor': 'nvidia', 'state': 'working'},"
                    "{'bus_id': '0000:41:00.0', 'vendor': '%s', 'state': '%s'}]}",
                    vendor, state);
    plant(report->host, json);
}

TEST(hidden_cards_are_healthy_and_dead_ones_are_not)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_second_card(report, "nvidia", CARD_HIDDEN);
    assert_alarms(report, "");
    plant_second_card(report, "nvidia", CARD_RESERVED);
    assert_alarms(report, "");
    plant_second_card(report, "amd", CARD_NO_RUNTIME);
    assert_alarms(report, "");
    assert_mentions(found(report, CAUSE_GPU_MISSING)->fix, "rocm-opencl");
    plant_second_card(report, "nvidia", CARD_UNUSABLE);
    assert_alarms(report, "gpu-missing");
    assert_true(has_evidence(found(report, CAUSE_GPU_MISSING), "0000:41:00.0"));
    assert_mentions(found(report, CAUSE_GPU_MISSING)->fix, "Above 4G Decoding");
}

TEST(fewer_cards_than_expected_is_a_fault)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant(report->host, "{'expected_gpus': 4, 'cards_found': 4}");
    assert_alarms(report, "");
    plant(report->host, "{'cards_found': 3}");
    assert_alarms(report, "gpu-missing");
}

TEST(the_driver_may_ask_for_recovery)
{
    AUTO_REPORT Report *report = healthy_check(1);
    plant_gpu(report, 0, "{'recovery_action': 'None'}");
    assert_alarms(report, "");
    plant_gpu(report, 0, "{'recovery_action': 'Reboot'}");
    assert_alarms(report, "driver-problem");
}

TEST(a_reading_without_a_known_load_can_show_a_held_clock)
{
    AUTO_REPORT Report *report = bare_paste("NVIDIA GeForce RTX 3090",
                                            "{'performance_state': 8, 'utilization_percent': 100}");
    assert_alarms(report, "");
    plant_gpu(report, 0, COMPUTING);
    assert_alarms(report, "clock-limit");

    AUTO_REPORT Report *set =
        bare_paste(NULL, "{'throttle': {'application_clocks': 1}, 'sm_mhz': 585,"
                         "'max_sm_mhz': 1590, 'default_application_sm_mhz': 585}");
    assert_alarms(set, "");
    plant_gpu(set, 0, "{'default_application_sm_mhz': 1590}");
    assert_alarms(set, "clock-limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lost_time_is_a_shared_gpu_and_explains_the_shortfall),
        cmocka_unit_test(a_compositor_is_not_a_second_user_but_a_game_is),
        cmocka_unit_test(an_idle_process_is_a_note_until_it_holds_the_memory),
        cmocka_unit_test(withheld_sms_are_a_shared_gpu),
        cmocka_unit_test(one_pasted_process_is_the_users_own),
        cmocka_unit_test(one_card_selected_twice_is_neither_shared_nor_its_own_sibling),
        cmocka_unit_test(a_slice_is_healthy_and_the_answer_gives_its_cost),
        cmocka_unit_test(a_lowered_power_limit_warns_and_the_default_cap_does_not),
        cmocka_unit_test(a_power_cap_far_below_the_base_clock_warns_at_any_limit),
        cmocka_unit_test(the_brake_and_heat_account_for_the_hardware_flag),
        cmocka_unit_test(only_a_sustained_load_rules_heat_out),
        cmocka_unit_test(a_cool_idle_card_is_not_hot_whatever_its_flag),
        cmocka_unit_test(past_slowdowns_are_notes),
        cmocka_unit_test(a_clock_that_is_low_for_no_reason_is_a_setting),
        cmocka_unit_test(an_idle_clock_is_no_limit_but_a_lowered_setting_is),
        cmocka_unit_test(memory_errors_are_graded),
        cmocka_unit_test(a_programs_own_xid_is_a_note),
        cmocka_unit_test(each_incident_has_a_cause_and_a_next_step),
        cmocka_unit_test(running_out_of_time_is_unknown_and_no_fault),
        cmocka_unit_test(hidden_cards_are_healthy_and_dead_ones_are_not),
        cmocka_unit_test(fewer_cards_than_expected_is_a_fault),
        cmocka_unit_test(the_driver_may_ask_for_recovery),
        cmocka_unit_test(a_reading_without_a_known_load_can_show_a_held_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
