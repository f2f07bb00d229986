/* The requests that describe the machine and make no context. */
#include "device/amdgpu.h"
#include "device/backend.h"
#include "device/host.h"
#include "device/nvml_facts.h"
#include "device/pci.h"
#include "model/json.h"
#include "worker/serve.h"

static HostCounters counters_at_start;

json_t *serve_host(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker, (void)arguments, (void)trouble;
    counters_at_start = host_counters();
    AUTO_REPORT Report *report = report_new(NULL);
    host_describe(report);
    return report_to_json(report);
}

json_t *serve_host_load(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker, (void)trouble;
    Facts *host = json_object();
    host_record_load(host, &counters_at_start, member_number(arguments, "own_cpu_seconds"));
    return host;
}

json_t *serve_bus(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker;
    AUTO_REPORT Report *report = request_report(arguments, trouble);
    if (!report)
        return NULL;
    pci_set_card_states(report);
    pci_read_acs(report);
    FOR_EACH(device, report->devices) {
        if (!device->bus_id)
            continue;
        pci_describe_device(device);
        if (text_equal(fact_text(device->facts, FACT_VENDOR), "amd"))
            amdgpu_describe(device->bus_id, device->facts);
    }
    return report_to_json(report);
}

json_t *serve_nvml(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker, (void)arguments;
    unsigned count = 0;
    if (!nvml_start(trouble) || !nvml_check(trouble, nvml.count(&count), "count the GPUs"))
        return NULL;
    Facts *host = json_object();
    char version[96] = "";
    if (NVML_CALL(driver_version, version, sizeof version) == NVML_OK)
        fact_set_text(host, HOST_DRIVER_VERSION, version);
    return json_pack("{siso}", "count", (int)count, "host", host);
}

json_t *serve_nvml_card(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker;
    AUTO_REPORT Report *report = report_new(NULL);
    if (nvml_start(trouble))
        nvml_describe_card(report, (unsigned)member_int(arguments, "index", 0), trouble);
    return report_to_json(report);
}

json_t *serve_discover(WorkerState *worker, const json_t *arguments, Trouble *trouble)
{
    (void)worker;
    AUTO_REPORT Report *report = report_new(NULL);
    backend_named(member_text(arguments, "backend"))->discover(report, trouble);
    return report_to_json(report);
}
