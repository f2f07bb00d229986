/* The typed readers of a report's sections, and that diagnosing leaves the sections alone. */
#include "diagnose/diagnose.h"
#include "model/fields.h"
#include "model/json.h"
#include "model/sections/program.h"
#include "model/sections/topology.h"
#include "model/sections/tune.h"
#include "support/unit.h"

static Report *report_with(const char *section, const char *text)
{
    Report *report = report_new("explain");
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    assert_non_null(value);
    member_set(report->sections, section, value);
    return report;
}

TEST(a_program_is_read_down_to_its_kernels)
{
    AUTO_REPORT Report *report =
        report_with(SECTION_PROGRAM,
                    "{\"seconds\": 2.5, \"still_running\": true, \"gpus\": [{\"device\": 3, "
                    "\"copies\": {\"peer\": {\"bytes\": 64}}, \"kernels\": [{\"name\": \"a\"}, "
                    "{\"name\": \"b\", \"registers_per_thread\": 40}]}]}");
    AUTO_PROGRAM_RUN ProgramRun run = program_run_of(report);
    assert_true(run.recorded && run.still_running);
    assert_near(run.seconds, 2.5, 0);
    assert_int_equal(run.gpus.count, 1);
    const GpuUse *gpu = &run.gpus.items[0];
    assert_int_equal(gpu->device, 3);
    assert_near(gpu->copies.peer.bytes, 64, 0);
    assert_false(known(gpu->copies.local.bytes));
    assert_int_equal(gpu->kernels.count, 2);
    assert_string_equal(gpu->kernels.items[1].name, "b");
    assert_int_equal(gpu->kernels.items[0].registers, -1);
    assert_int_equal(gpu->kernels.items[1].registers, 40);
}

TEST(members_of_the_wrong_type_are_unknown)
{
    AUTO_REPORT Report *report = report_with(
        SECTION_PROGRAM, "{\"seconds\": \"long\", \"process_name\": 7, \"exit_status\": 1e99, "
                         "\"trace_gap\": [], \"gpus\": [null, {\"device\": 0.5, \"kernels\": 4}]}");
    AUTO_PROGRAM_RUN ProgramRun run = program_run_of(report);
    assert_false(known(run.seconds));
    assert_null(run.process_name);
    assert_null(run.trace_gap.message);
    assert_int_equal(run.exit_status, 0);
    assert_int_equal(run.gpus.count, 2);
    FOR_EACH(gpu, run.gpus) {
        assert_true(gpu.device == NO_DEVICE);
        assert_int_equal(gpu.kernels.count, 0);
    }
}

TEST(a_missing_section_reads_as_empty)
{
    AUTO_REPORT Report *report = report_with(SECTION_PROGRAM, "3");
    AUTO_PROGRAM_RUN ProgramRun run = program_run_of(report);
    AUTO_TUNE_SETUP TuneSetup setup = tune_setup_of(report);
    AUTO_TOPOLOGY RecordedTopology topology = topology_of(report);
    assert_false(run.recorded || setup.recorded || topology.recorded);
    assert_int_equal(run.gpus.count + setup.arguments.count + topology.graph.nodes.count, 0);
}

TEST(the_plan_is_written_with_the_topology_but_is_no_part_of_it)
{
    AUTO_REPORT Report *report = report_with(
        TOPOLOGY_SECTION,
        "{\"matrix\": {\"devices\": [0, 1], \"classes\": [[\"X\", \"NV2\"], [\"NV2\", \"X\"]]}}");
    report_add_device(report, 0, NULL);
    report_add_device(report, 1, NULL);
    json_auto_t *recorded = json_deep_copy(report->sections);
    diagnose(report);
    assert_true(json_equal(report->sections, recorded));

    json_auto_t *saved = report_to_json(report);
    assert_true(member_known(json_object_get(saved, TOPOLOGY_SECTION), "ring"));
    AUTO_REPORT Report *loaded = report_from_json(saved, &(Error){0});
    assert_non_null(loaded);
    assert_true(json_equal(loaded->sections, recorded));
}

TEST(a_table_writes_what_it_read_but_for_the_unknown)
{
    typedef struct {
        int index, partner;
        double value;
        bool slow;
        Strings notes;
        Indices ring;
    } WrittenSample;
    static const FieldRow rows[] = {
        FIELD(WrittenSample, index, "index"),
        OPTIONAL_FIELD(WrittenSample, partner, "partner", -1),
        FIELD(WrittenSample, value, "value"),
        OPTIONAL_FIELD(WrittenSample, slow, "slow", false),
        FIELD(WrittenSample, notes, "notes"),
        LIST_FIELD(WrittenSample, ring, "ring", index_item_fields),
        {0},
    };
    json_auto_t *given = json_pack("{sis[s]s[ii]}", "index", 0, "notes", "a", "ring", 0, 2);
    WrittenSample sample = {0};
    fields_read(rows, given, &sample);
    json_auto_t *written = fields_write(rows, &sample);
    fields_clear(rows, &sample);
    assert_true(json_equal(given, written));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_read_down_to_its_kernels),
        cmocka_unit_test(members_of_the_wrong_type_are_unknown),
        cmocka_unit_test(a_table_writes_what_it_read_but_for_the_unknown),
        cmocka_unit_test(a_missing_section_reads_as_empty),
        cmocka_unit_test(the_plan_is_written_with_the_topology_but_is_no_part_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
