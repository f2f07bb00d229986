/* The requests that open a device and measure it. */
#include "device/backend.h"
#include "device/monitor.h"
#include "model/json.h"
#include "source/probe/probe.h"
#include "worker/courtesy.h"

/* Where nobody can tell how much is free, this share is taken to be. */
#define ASSUMED_FREE_SHARE 0.5

static Report *new_part(const Station *station)
{
    Report *part = report_new(NULL);
    report_add_device(part, station->seat->devices.items[0]->index, NULL);
    return part;
}

void station_be_gentle(Station *station, Facts *facts)
{
    if (station->force)
        return;
    if (station->device_budget > GENTLE_BYTES)
        station->device_budget = GENTLE_BYTES;
    fact_set_flag(facts, FACT_GENTLE, true);
    fact_set_number(facts, FACT_BUDGET_BYTES, station->device_budget);
}

static void set_budget(Station *station, Facts *news)
{
    const Facts *facts = station->gpu->facts;
    double total = fact_number(facts, FACT_MEMORY_BYTES);
    double free_bytes = gpu_free_bytes(station->gpu);
    if (!known(free_bytes))
        free_bytes = total - fact_number(facts, FACT_MEMORY_USED_BYTES);
    fact_set_number(news, FACT_FREE_BYTES, free_bytes);
    double budget = (known(free_bytes) ? free_bytes : total * ASSUMED_FREE_SHARE) / 2;
    if (fact_is_true(facts, FACT_IS_CPU) || fact_is_true(facts, FACT_INTEGRATED)) {
        /* Both budgets come out of the host's memory. */
        budget = fmin(budget, station->host_budget * 0.75);
        station->host_budget /= 4;
    }
    station->device_budget = (size_t)fmax(0, budget);
    fact_set_number(news, FACT_BUDGET_BYTES, station->device_budget);
    if (courtesy_in_use(facts))
        station_be_gentle(station, news);
}

static json_t *finish_part(Station *station, const Report *part)
{
    facts_merge(station->seat->devices.items[0]->facts, part->devices.items[0]->facts);
    return report_to_json(part);
}

json_t *serve_open(Station *station, const json_t *arguments, Trouble *trouble)
{
    station->seat = station_read_report(json_object_get(arguments, "report"), trouble);
    if (!station->seat)
        return NULL;
    const Device *device = station->seat->devices.items[0];
    station->force = member_is_true(arguments, "force");
    station->host_budget = (size_t)member_number(arguments, "host_bytes");
    station->gpu = gpu_open(backend_named(device->backend),
                            fact_int(device->facts, FACT_ORDINAL, 0), device->facts);
    if (!gpu_ok(station->gpu))
        return NULL;
    station->monitor = monitor_open(device, member_is_true(arguments, "nvml"));

    AUTO_REPORT Report *part = new_part(station);
    set_budget(station, part->devices.items[0]->facts);
    return finish_part(station, part);
}

static void drop_empty_measurements(Report *part)
{
    size_t kept = 0;
    FOR_EACH(measurement, part->measurements) {
        if (known(measurement->value) || measurement->points.count > 0 || measurement->matrix)
            part->measurements.items[kept++] = measurement;
        else
            measurement_free(measurement);
    }
    part->measurements.count = kept;
}

json_t *serve_probe(Station *station, const json_t *arguments, Trouble *trouble)
{
    const Probe *probe = probe_named(member_text(arguments, "name"));
    if (!probe || !station->gpu) {
        trouble_set(trouble, INCIDENT_UNAVAILABLE, NULL, "The worker cannot run this probe.");
        return NULL;
    }
    AUTO_REPORT Report *part = new_part(station);
    ProbeRun run = {
        .gpu = station->gpu,
        .station = station,
        .name = probe->name,
        .effort = (Effort)member_int(arguments, "effort", EFFORT_QUICK),
        .seconds = member_number(arguments, "seconds"),
        .report = part,
        .device = part->devices.items[0]->index,
        .facts = part->devices.items[0]->facts,
    };
    probe->measure(&run);
    gpu_release_all(run.gpu);
    drop_empty_measurements(part);
    if (!gpu_ok(run.gpu))
        trouble_record(&run.gpu->trouble, part, run.device, probe->name);
    run.gpu->trouble = (Trouble){0};
    return finish_part(station, part);
}
