/* Every fixture, cut after every byte: a cut may lose figures, but never makes one up. */
#include "base/file.h"
#include "diagnose/diagnose.h"
#include "source/import/import.h"
#include "support/unit.h"

#include <glob.h>

typedef struct {
    const char *path;
    size_t length;
    const Report *whole, *part;
} Cut;

static Report *judged(const char *bytes, size_t length)
{
    Error error = {0};
    Report *report =
        import_inputs(&(Input){.name = "paste", .bytes = bytes, .length = length}, 1, &error);
    assert_true(!report == failed(&error));
    if (report)
        diagnose(report);
    return report;
}

static void expect(const Cut *cut, bool holds, const char *what)
{
    if (!holds)
        print_error("%s, cut after %zu bytes: wrong %s\n", cut->path, cut->length, what);
    assert_true(holds);
}

static bool holds_figure(const Measurement *measurement, double figure)
{
    bool found = measurement->value == figure;
    FOR_EACH(point, measurement->points)
        found |= point.y == figure;
    size_t size = measurement->matrix ? measurement->devices.count : 0;
    for (size_t i = 0; i < size * size; i++)
        found |= measurement->matrix[i] == figure;
    return found;
}

static void check_figure(const Cut *cut, FigureId id, double figure)
{
    bool found = !known(figure);
    FOR_EACH(measurement, cut->whole->measurements)
        found |= measurement->figure == id && holds_figure(measurement, figure);
    expect(cut, found, figure_catalog[id].id);
}

static void check_measurements(const Cut *cut)
{
    FOR_EACH(measurement, cut->part->measurements) {
        check_figure(cut, measurement->figure, measurement->value);
        size_t size = measurement->matrix ? measurement->devices.count : 0;
        for (size_t i = 0; i < size * size; i++)
            check_figure(cut, measurement->figure, measurement->matrix[i]);
    }
}

static void check_devices(const Cut *cut)
{
    static const FactId lasting[] = {
        FACT_PCIE_WIDTH,   FACT_PCIE_MAX_WIDTH, FACT_PCIE_CARD_WIDTH, FACT_POWER_DEFAULT_W,
        FACT_MEMORY_BYTES, FACT_SM_COUNT,       FACT_MEMORY_BUS_BITS, FACT_RATED_MEMORY_MHZ,
    };
    expect(cut, cut->part->devices.count <= cut->whole->devices.count, "number of GPUs");
    FOR_EACH(device, cut->part->devices) {
        const Device *same = report_device(cut->whole, device->index);
        expect(cut, same, "index");
        if (!same)
            continue;
        expect(cut, !device->name || text_equal(device->name, same->name), "name");
        expect(cut, !device->bus_id || text_equal(device->bus_id, same->bus_id), "bus id");
        for (size_t i = 0; i < COUNT_OF(lasting); i++)
            expect(cut,
                   !fact_known(device->facts, lasting[i]) ||
                       fact_number(device->facts, lasting[i]) ==
                           fact_number(same->facts, lasting[i]),
                   fact_catalog[lasting[i]].name);
    }
}

static void check_alarms(const Cut *cut)
{
    FOR_EACH(finding, cut->part->diagnosis.findings) {
        const Finding *same = diagnosis_lookup(&cut->whole->diagnosis, finding->cause, NO_DEVICE);
        expect(cut, finding->severity == SEVERITY_NOTE || same, finding_cause_id(finding));
    }
}

static void cut_everywhere(const char *path)
{
    AUTO_TEXT Text text = {0};
    assert_true(file_read(path, &text, &(Error){0}));
    AUTO_REPORT Report *whole = judged(text.data, text.length);
    assert_non_null(whole);
    for (size_t length = 0; length < text.length; length++) {
        AUTO_REPORT Report *part = judged(text.data, length);
        Cut cut = {path, length, whole, part};
        if (whole && part) {
            check_measurements(&cut);
            check_devices(&cut);
            check_alarms(&cut);
        }
    }
}

TEST(no_cut_gives_a_wrong_figure_or_a_new_alarm)
{
    glob_t found;
    assert_int_equal(glob(FIXTURES "/pastes/*.txt", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        cut_everywhere(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_cut_gives_a_wrong_figure_or_a_new_alarm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
