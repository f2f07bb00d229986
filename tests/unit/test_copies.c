/* The copies probe on PoCL, with a clock that plays links of different speeds. */
#include "device/backend.h"
#include "device/monitor.h"
#include "source/probe/probe.h"
#include "support/unit.h"

#include <stdlib.h>

static double link_bytes_per_second, timed_bytes;

static void upload(Gpu *gpu, Lane lane, Buffer to, size_t offset, const void *from, size_t bytes)
{
    timed_bytes += bytes;
    opencl_backend.upload(gpu, lane, to, offset, from, bytes);
}

static void download(Gpu *gpu, Lane lane, void *to, Buffer from, size_t offset, size_t bytes)
{
    timed_bytes += bytes;
    opencl_backend.download(gpu, lane, to, from, offset, bytes);
}

static void timer_start(Gpu *gpu, Lane lane)
{
    timed_bytes = 0;
    opencl_backend.timer_start(gpu, lane);
}

static double timer_seconds(Gpu *gpu, Lane lane)
{
    opencl_backend.timer_seconds(gpu, lane);
    return timed_bytes / link_bytes_per_second;
}

static ProbeRun run;
static WorkerState worker = {.device_budget = GIB, .host_budget = GIB};

static int open_cpu(__attribute__((unused)) void **state)
{
    static Backend played;
    static Report *found;
    played = opencl_backend;
    played.upload = upload;
    played.download = download;
    played.timer_start = timer_start;
    played.timer_seconds = timer_seconds;
    if (setenv("OCL_ICD_VENDORS", "pocl.icd", 1) != 0)
        return -1;
    found = report_new(NULL);
    opencl_backend.discover(found, &(Trouble){0});
    if (found->devices.count == 0)
        return -1;
    Device *device = found->devices.items[0];
    worker.monitor = monitor_open(device, false);
    run = (ProbeRun){.gpu = gpu_open(&played, 0, device->facts),
                     .worker = &worker,
                     .report = found,
                     .facts = device->facts};
    return gpu_ok(run.gpu) ? 0 : -1;
}

/* The size of the copies that were timed. */
static double measure_at(double gigabytes_per_second)
{
    size_t first = run.report->measurements.count;
    link_bytes_per_second = gigabytes_per_second * 1e9;
    probe_code[PROBE_COPIES]->measure(&run);
    gpu_release_all(run.gpu);
    assert_int_equal(run.report->incidents.count, 0);
    assert_true(run.report->measurements.count > first);
    const Measurement *to_device = run.report->measurements.items[first];
    assert_near(to_device->value, gigabytes_per_second, 1e-4);
    return member_number(to_device->details, "buffer_bytes");
}

TEST(a_gen1_x1_link_is_measured_on_small_copies)
{
    assert_near(measure_at(0.2), 4 * MIB, 0);
}

TEST(a_gen3_x16_link_is_measured_at_full_size)
{
    assert_near(measure_at(12), 64 * MIB, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gen1_x1_link_is_measured_on_small_copies),
        cmocka_unit_test(a_gen3_x16_link_is_measured_at_full_size),
    };
    return cmocka_run_group_tests(tests, open_cpu, NULL);
}
