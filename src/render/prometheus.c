/* node_exporter's textfile format, in base units. */
#include "base/timestamp.h"
#include "model/numbering.h"
#include "model/sections/comparison.h"
#include "render/render.h"
#include "render/view/words.h"

#include <time.h>

/* A metric's samples must stand together, and one repeated series spoils the whole file. */
typedef struct {
    Text text;
    json_t *written;
    const char *name, *help; /* of the metric in hand; `help` is NULL once it is printed */
} Exposition;

static const struct {
    const char *unit, *name, *limit_name, *help;
    double factor;
} units[] = {
    {"GB/s", "gpuwhy_bandwidth_bytes_per_second", "gpuwhy_bandwidth_limit_bytes_per_second",
     "Measured bandwidth.", 1e9},
    {"TFLOP/s", "gpuwhy_compute_operations_per_second",
     "gpuwhy_compute_limit_operations_per_second", "Measured floating-point throughput.", 1e12},
    {"MHz", "gpuwhy_clock_hertz", "gpuwhy_clock_limit_hertz", "Measured clock under load.", 1e6},
    {"us", "gpuwhy_latency_seconds", NULL, "Measured latency.", 1e-6},
    {"ns", "gpuwhy_latency_seconds", NULL, "Measured latency.", 1e-9},
    {"share", "gpuwhy_lost_time_ratio", NULL, "Share of the time lost to other work.", 1},
};

static void begin(Exposition *out, const char *name, const char *help)
{
    if (!text_equal(out->name, name))
        out->help = help;
    out->name = name;
}

/* `labels` is names and values in turn, ended by NULL. A label without a value is left out. */
static void sample(Exposition *out, double value, const char *const *labels)
{
    AUTO_TEXT Text series = {0};
    text_add(&series, "%s", out->name);
    const char *separator = "{";
    for (; labels && labels[0]; labels += 2) {
        if (!labels[1] || !*labels[1])
            continue;
        AUTO_FREE char *safe = text_printable(labels[1]);
        text_add(&series, "%s%s=\"", separator, labels[0]);
        for (const char *next = safe; *next; next++)
            text_add(&series, *next == '"' || *next == '\\' ? "\\%c" : "%c", *next);
        text_add(&series, "\"");
        separator = ",";
    }
    size_t earlier = json_object_size(out->written);
    if (!known(value) || number_for(out->written, series.data) < earlier)
        return;
    if (out->help)
        text_add(&out->text, "# HELP %s %s\n# TYPE %s gauge\n", out->name, out->help, out->name);
    out->help = NULL;
    text_add(&out->text, "%s%s %.12g\n", series.data, *separator == ',' ? "}" : "", value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_outcome(Exposition *out, const Report *report)
{
    begin(out, "gpuwhy_check_success",
          "1 if the last run produced a report, whatever its verdict.");
    sample(out, report != NULL, NULL);
    begin(out, "gpuwhy_check_timestamp_seconds", "When the last run began, or failed.");
    sample(out, report ? timestamp_seconds(report->time) : (double)time(NULL), NULL);
    Verdict verdict = report ? report->diagnosis.verdict : VERDICT_UNKNOWN;
    begin(out, "gpuwhy_healthy", "1 only if the last run succeeded and its verdict is healthy.");
    sample(out, verdict == VERDICT_HEALTHY, NULL);
    begin(out, "gpuwhy_verdict", "1 for the verdict of the last run.");
    for (Verdict each = VERDICT_UNKNOWN; each <= VERDICT_PROBLEMS; each++)
        sample(out, each == verdict, LABELS("verdict", verdict_name(each)));
}

static char *index_label(int index)
{
    return text_format("%d", index);
}

static void add_findings(Exposition *out, const Diagnosis *diagnosis)
{
    begin(out, "gpuwhy_findings", "Number of findings.");
    for (Severity severity = SEVERITY_NOTE; severity <= SEVERITY_FAULT; severity++) {
        size_t count = 0;
        FOR_EACH(finding, diagnosis->findings)
            count += finding->severity == severity;
        sample(out, count, LABELS("severity", severity_name(severity)));
    }
    begin(out, "gpuwhy_finding", "1 for each cause found, on each GPU or host that has it.");
    FOR_EACH(finding, diagnosis->findings) {
        const char *cause = finding_cause_id(finding), *severity = severity_name(finding->severity);
        FOR_EACH(host, finding->hosts)
            sample(out, 1, LABELS("cause", cause, "severity", severity, "host", host));
        if (finding->hosts.count > 0)
            continue;
        FOR_EACH(device, finding->devices) {
            AUTO_FREE char *gpu = index_label(device);
            sample(out, 1, LABELS("cause", cause, "severity", severity, "gpu", gpu));
        }
        if (finding->devices.count == 0)
            sample(out, 1, LABELS("cause", cause, "severity", severity));
    }
}

static void add_devices(Exposition *out, const Report *report)
{
    begin(out, "gpuwhy_gpu_info", "The GPUs of the last run.");
    FOR_EACH(device, report->devices) {
        AUTO_FREE char *gpu = index_label(device->index);
        sample(out, 1,
               LABELS("gpu", gpu, "name", device->name, "uuid", device->uuid, "bus_id",
                      device->bus_id, "driver", fact_text(report->host, HOST_DRIVER_VERSION)));
    }
}

static void add_measurement(Exposition *out, const Measurement *measurement, double factor,
                            bool of_limit)
{
    const Indices *devices = &measurement->devices;
    AUTO_STRINGS Strings settings = params_as_settings(measurement->params);
    AUTO_FREE char *variant = strings_join(&settings, ",");
    AUTO_TEXT Text gpus = {0};
    FOR_EACH(device, *devices)
        text_add(&gpus, "%s%d", gpus.length ? "," : "", device);
    sample(out, factor * (of_limit ? measurement->limit : measurement->value),
           LABELS("figure", measurement->id, "gpu", gpus.data, "variant", variant));
    for (size_t row = 0; measurement->matrix && !of_limit && row < devices->count; row++)
        for (size_t column = 0; column < devices->count; column++) {
            AUTO_FREE char *gpu = index_label(devices->items[row]);
            AUTO_FREE char *peer = index_label(devices->items[column]);
            sample(out, factor * *measurement_cell(measurement, row, column),
                   LABELS("figure", measurement->id, "gpu", gpu, "peer", peer, "variant", variant));
        }
}

static void add_measurements(Exposition *out, const Report *report)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (int of_limit = 0; of_limit <= (units[i].limit_name != NULL); of_limit++) {
            begin(out, of_limit ? units[i].limit_name : units[i].name,
                  of_limit ? "What the hardware allows." : units[i].help);
            FOR_EACH(measurement, report->measurements)
                if (text_equal(measurement->unit, units[i].unit))
                    add_measurement(out, measurement, units[i].factor, of_limit);
        }
}

static bool has_own_metric(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(unit, units[i].unit))
            return true;
    return false;
}

static void add_other_figures(Exposition *out, const Report *report)
{
    begin(out, "gpuwhy_figure", "Any other figure, in the unit that the JSON report gives it.");
    FOR_EACH(measurement, report->measurements)
        if (measurement->figure && !measurement->matrix && !has_own_metric(measurement->unit))
            add_measurement(out, measurement, 1, false);
}

static void add_fleet(Exposition *out, const Diagnosis *diagnosis)
{
    static const struct {
        const char *detail, *name, *help;
    } counts[] = {
        {"servers", "gpuwhy_fleet_servers", "Servers compared."},
        {"servers_with_problems", "gpuwhy_fleet_servers_with_problems",
         "Servers with a warning or fault."},
        {"skipped", "gpuwhy_fleet_skipped_reports", "Reports that could not be read."},
    };
    FOR_EACH(insight, diagnosis->insights)
        for (size_t i = 0; text_equal(insight->topic, INSIGHT_FLEET) && i < COUNT_OF(counts); i++) {
            begin(out, counts[i].name, counts[i].help);
            sample(out, member_number(insight->details, counts[i].detail), NULL);
        }
}

char *render_prometheus(const Report *report)
{
    Exposition out = {.written = json_object()};
    add_outcome(&out, report);
    if (report) {
        add_findings(&out, &report->diagnosis);
        add_devices(&out, report);
        add_measurements(&out, report);
        add_other_figures(&out, report);
        add_fleet(&out, &report->diagnosis);
    }
    json_decref(out.written);
    return text_take(&out.text);
}
