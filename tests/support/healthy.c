#include "support/healthy.h"

#include "diagnose/diagnose.h"

#include <stdlib.h>
#include <string.h>

#define H100_FACTS \
    "{'vendor': 'nvidia', 'compute_capability_major': 9, 'compute_capability_minor': 0," \
    "'sm_count': 132, 'memory_bytes': 85e9, 'memory_bus_bits': 5120, 'rated_memory_mhz': 2619," \
    "'rated_sm_mhz': 1980, 'ecc_enabled': true, 'mig_enabled': false, 'power_limit_w': 700," \
    "'power_requested_w': 700, 'power_default_w': 700, 'application_sm_mhz': 1980," \
    "'default_application_sm_mhz': 1980, 'utilization_percent': 0, 'memory_used_bytes': 0," \
    "'processes': [], 'state_under_load': true, 'sm_mhz': 1980, 'memory_mhz': 2619," \
    "'power_w': 400, 'temperature_c': 45, 'ecc_uncorrected': 0, 'remap_pending': false," \
    "'throttle': {'idle': 0, 'application_clocks': 0, 'power_cap': 0, 'hw_slowdown': 0," \
    "'sw_thermal': 0, 'hw_thermal': 0, 'power_brake': 0}, 'pcie_gen': 5, 'pcie_width': 16," \
    "'pcie_under_load': true, 'pcie_card_gen': 5, 'pcie_card_width': 16, 'pcie_max_gen': 5," \
    "'pcie_max_width': 16, 'pcie_replays': 0, 'pcie_replays_in_copy': 0, 'numa_node': 0}"

void plant(Facts *facts, const char *json)
{
    AUTO_FREE char *text = text_copy(json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *members = json_loads(text, 0, NULL), *value;
    assert_non_null(members);
    const char *name;
    json_object_foreach(members, name, value) {
        json_t *old = json_object_get(facts, name);
        if (json_is_null(value))
            json_object_del(facts, name);
        else if (json_is_object(value) && json_is_object(old))
            json_object_update(old, value);
        else
            json_object_set(facts, name, value);
    }
    json_decref(members);
}

Measurement *plant_figure(Report *report, int index, FigureId id, double value)
{
    Measurement *figure = report_find(report, id, index);
    if (!figure)
        figure = report_measure(report, id, index, value);
    figure->value = value;
    return figure;
}

Measurement *plant_pasted(Report *report, int index, FigureId id, double value, double bytes)
{
    Measurement *figure = report_measure(report, id, index, value);
    member_set_text(figure->params, "source", "bandwidthTest");
    member_set_number(figure->details, "buffer_bytes", bytes);
    return figure;
}

void plant_curve(Report *report, int index, FigureId id, double start, double end)
{
    Measurement *curve = report_measure(report, id, index, NAN);
    for (int second = 0; second <= 60; second++)
        measurement_add_point(curve, second, start + (end - start) * second / 60);
}

static Device *add_card(Report *report, int index, const char *name, const char *json)
{
    Device *device = report_add_device(report, index, name);
    device->bus_id = text_format("%04x:%02x:00.0", index / 128, index % 128 + 1);
    plant(device->facts, json);
    return device;
}

Report *healthy_check(int gpus)
{
    static const struct {
        FigureId id;
        double value;
    } figures[] = {
        {FIGURE_TIME_LOST, 0},
        {FIGURE_SM_USABLE, 132},
        {FIGURE_MEMORY_READ, 3200},
        {FIGURE_MEMORY_COPY, 3050},
        {FIGURE_COMPUTE_FP32, 66},
        {FIGURE_CLOCK_SM, 1980},
        {FIGURE_HOST_TO_DEVICE, 55},
        {FIGURE_HOST_FROM_DEVICE, 55},
        {FIGURE_HOST_TO_DEVICE_PAGEABLE, 12},
        {FIGURE_LAUNCH_QUEUED, 3.5},
        {FIGURE_LAUNCH_ROUND_TRIP, 9},
        {FIGURE_CPU_WAIT, 0},
    };
    Report *report = report_new("check");
    plant(report->host, "{'numa_nodes': 1, 'allowed_nodes': [0], 'cpu_busy_share': 0.02,"
                        "'cpu_quota': false, 'environment': {}, 'xids': []}");
    for (int index = 0; index < gpus; index++) {
        add_card(report, index, "NVIDIA H100 80GB HBM3", H100_FACTS)->backend = text_copy("cuda");
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            report_measure(report, figures[i].id, index, figures[i].value);
    }
    return report;
}

Report *bare_check(const char *name, const char *json)
{
    Report *report = report_new("check");
    Device *device = add_card(report, 0, name, json);
    device->backend = text_copy(fact_known(device->facts, FACT_VENDOR) ? "opencl" : "cuda");
    return report;
}

Report *bare_paste(const char *name, const char *json)
{
    Report *report = report_new("explain");
    add_card(report, 0, name, json);
    return report;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void check_alarms(Report *report, const char *expected, const char *file, int line)
{
    diagnose(report);
    AUTO_STRINGS Strings causes = {0};
    FOR_EACH(finding, report->diagnosis.findings)
        if (finding->severity != SEVERITY_NOTE)
            strings_add_once(&causes, finding_cause_id(finding));
    if (causes.count > 1)
        qsort(causes.items, causes.count, sizeof *causes.items, compare_texts);
    AUTO_FREE char *alarms = strings_join(&causes, " ");
    _assert_string_equal(alarms, expected, file, line);
}

const Finding *found(const Report *report, CauseId cause)
{
    const Finding *finding = diagnosis_lookup(&report->diagnosis, cause, NO_DEVICE);
    assert_string_equal(finding ? finding_cause_id(finding) : "no such finding",
                        cause_catalog[cause].id);
    return finding;
}

bool is_found(const Report *report, CauseId cause)
{
    return diagnosis_lookup(&report->diagnosis, cause, NO_DEVICE) != NULL;
}

bool is_ruled_out(const Report *report, CauseId cause)
{
    FOR_EACH(entry, report->diagnosis.ruled_out)
        if (entry->cause == cause)
            return true;
    return false;
}

const char *why_not_checked(const Report *report, CauseId cause)
{
    FOR_EACH(entry, report->diagnosis.not_checked)
        if (entry->cause == cause)
            return entry->reason;
    return NULL;
}

bool has_evidence(const Finding *finding, const char *part)
{
    FOR_EACH(sentence, finding->evidence)
        if (text_contains(sentence, part))
            return true;
    return false;
}
