/* On a device that accepts every kernel and runs none, no study may come back with a curve. */
#include "device/backend.h"
#include "source/probe/probe.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

static int anything;

static void open_nothing(UNUSED Gpu *gpu, UNUSED int ordinal)
{
}

static void do_nothing(UNUSED Gpu *gpu)
{
}

static void in_lane(UNUSED Gpu *gpu, UNUSED Lane lane)
{
}

static Buffer allocate(UNUSED Gpu *gpu, size_t bytes)
{
    return (Buffer){(uintptr_t)alloc_zeroed(bytes, 1), bytes};
}

static void release(UNUSED Gpu *gpu, Buffer buffer)
{
    free((void *)(uintptr_t)buffer.handle);
}

static Pinned pin(Gpu *gpu, size_t bytes)
{
    Buffer buffer = allocate(gpu, bytes);
    return (Pinned){(void *)(uintptr_t)buffer.handle, bytes, buffer};
}

static void unpin(Gpu *gpu, Pinned pinned)
{
    release(gpu, pinned.mapped);
}

static void lose_upload(UNUSED Gpu *gpu, UNUSED Lane lane, UNUSED Buffer to, UNUSED size_t offset,
                        UNUSED const void *from, UNUSED size_t bytes)
{
}

static void download(UNUSED Gpu *gpu, UNUSED Lane lane, void *to, Buffer from, size_t offset,
                     size_t bytes)
{
    assert_true(offset + bytes <= from.bytes);
    memcpy(to, (char *)(uintptr_t)from.handle + offset, bytes);
}

static void *build(UNUSED Gpu *gpu, UNUSED const KernelModule *module)
{
    return &anything;
}

static Kernel find_kernel(UNUSED Gpu *gpu, UNUSED void *module, UNUSED const char *name)
{
    return (Kernel){&anything};
}

static KernelTraits traits(UNUSED Gpu *gpu, UNUSED Kernel kernel)
{
    return (KernelTraits){-1, -1, -1, 256};
}

static int resident_blocks(UNUSED Gpu *gpu, UNUSED const Launch *launch)
{
    return -1;
}

static void skip_launch(UNUSED Gpu *gpu, UNUSED const Launch *launch)
{
}

static double timer_seconds(UNUSED Gpu *gpu, UNUSED Lane lane)
{
    return 0.007;
}

static const Backend idle_backend = {
    .name = "idle",
    .open = open_nothing,
    .close = do_nothing,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .upload = lose_upload,
    .download = download,
    .build_embedded = build,
    .find_kernel = find_kernel,
    .kernel_traits = traits,
    .resident_blocks = resident_blocks,
    .launch = skip_launch,
    .timer_start = in_lane,
    .timer_stop = in_lane,
    .timer_seconds = timer_seconds,
    .wait = do_nothing,
};

static Report *measured(ProbeId probe, size_t budget)
{
    Report *report = report_new("bench");
    Device *device = report_add_device(report, 0, "idle");
    WorkerState worker = {gpu_open(&idle_backend, 0, device->facts), .device_budget = budget,
                          .host_budget = budget};
    probe_code[probe]->measure(&(ProbeRun){worker.gpu, &worker, probe_catalog[probe].name,
                                           EFFORT_FULL, .report = report, .facts = device->facts});
    assert_true(gpu_ok(worker.gpu));
    gpu_close(worker.gpu);
    FOR_EACH(measurement, report->measurements)
        assert_int_equal(measurement->points.count, 0);
    return report;
}

static bool has_incident(const Report *report, IncidentKind kind, const char *step)
{
    FOR_EACH(incident, report->incidents)
        if (incident->kind == kind && text_equal(incident->step, step))
            return true;
    return false;
}

static const ProbeId sized[] = {PROBE_LATENCY, PROBE_INFLIGHT, PROBE_BLOCKS,
                                PROBE_MEMORY,  PROBE_HOST,     PROBE_INDEXING};

TEST(work_that_was_not_done_is_wrong_data)
{
    for (size_t i = 0; i < COUNT_OF(sized); i++) {
        AUTO_REPORT Report *report = measured(sized[i], 8 * MIB);
        assert_true(has_incident(report, INCIDENT_WRONG_DATA, probe_catalog[sized[i]].name));
        assert_true(has_incident(report, INCIDENT_REDUCED, probe_catalog[sized[i]].name));
    }
    AUTO_REPORT Report *report = measured(PROBE_LAUNCH, 8 * MIB);
    assert_true(has_incident(report, INCIDENT_WRONG_DATA, "launch"));
}

TEST(a_full_device_is_said_to_be_so)
{
    for (size_t i = 0; i < COUNT_OF(sized); i++) {
        AUTO_REPORT Report *report = measured(sized[i], MIB);
        assert_int_equal(report->incidents.count, 1);
        assert_true(has_incident(report, INCIDENT_UNAVAILABLE, probe_catalog[sized[i]].name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_that_was_not_done_is_wrong_data),
        cmocka_unit_test(a_full_device_is_said_to_be_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
