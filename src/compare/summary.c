#include "compare/summary.h"

#include "base/moment.h"
#include "diagnose/diagnose.h"
#include "diagnose/fleet/baseline.h"
#include "diagnose/fleet/figures.h"
#include "hardware/limits.h"
#include "model/anonymize.h"
#include "model/json.h"
#include "model/numbering.h"
#include "model/sections/comparison.h"

Summary summary_start(Report *report)
{
    json_t *section = report_section(report, SECTION_FLEET);
    for (size_t i = 0; i < FLEET_FIGURE_COUNT; i++)
        member_append(section, "figures", json_string(figure_catalog[fleet_figures[i].id].id));
    member_append(section, "kinds", NULL);
    member_append(section, "finding_types", NULL);
    member_append(section, "machines", NULL);
    return (Summary){section, json_object(), json_object(), json_object()};
}

void summary_end(Summary *summary)
{
    json_decref(summary->kinds);
    json_decref(summary->types);
    json_decref(summary->last_holder);
}

void summary_judge(Report *machine, const Report *comparison)
{
    json_object_del(machine->sections, SECTION_BASELINE);
    json_object_del(machine->sections, SECTION_FLEET);
    FOR_EACH(waiver, comparison->waivers)
        LIST_ADD(machine->waivers, (Waiver){text_copy(waiver.cause), waiver.device});
    diagnose(machine);
}

/* Five significant digits keep the report of a large fleet small. */
static json_t *rounded(double value)
{
    if (!known(value) || value < 1e-6 || value > 1e15)
        return value_of_number(value);
    double scale = pow(10, fmax(0, 4 - floor(log10(value))));
    return value_of_number(round(value * scale) / scale);
}

static size_t kind_of(Summary *summary, const Device *device, const GpuFigures *figures)
{
    json_auto_t *kind = json_object();
    member_set_text(kind, "name", device->name);
    member_set_text(kind, "variant", card_variant(device->facts).text);
    member_set_text(kind, "method", figures->method);
    PcieLink link = pcie_rated_link(device);
    if (link.gen && link.width && pcie_carries_copies(device)) {
        AUTO_FREE char *text = text_format("Gen%d x%d", link.gen, link.width);
        member_set_text(kind, "link", text);
    }
    member_set_text(kind, "vbios", fact_text(device->facts, FACT_VBIOS));
    if (fact_is_true(device->facts, FACT_IS_CPU))
        member_set_flag(kind, "is_cpu", true);
    if (fact_is_true(device->facts, FACT_GENTLE))
        member_set_flag(kind, "gentle", true);

    Text key = {0};
    const char *name;
    json_t *member;
    json_object_foreach(kind, name, member)
        text_add(&key, "%s=%s\n", name, json_is_string(member) ? json_string_value(member) : "");
    for (size_t i = 0; i < FLEET_FIGURE_COUNT; i++) {
        double limit = figures->readings[i].limit;
        member_append(kind, "limits", rounded(limit));
        text_add(&key, "%lld\n", limit > 0 && limit < 1e12 ? llround(limit * 1000) : 0);
    }
    size_t number = number_for(summary->kinds, text_view(&key));
    text_clear(&key);
    if (number == json_array_size(json_object_get(summary->section, "kinds")))
        member_append(summary->section, "kinds", json_incref(kind));
    return number;
}

static json_t *gpu_summary(Summary *summary, const Report *machine, const Device *device)
{
    GpuFigures figures = figures_of(machine, device);
    json_t *gpu = json_object();
    member_set_number(gpu, "index", device->index);
    member_set_text(gpu, "uuid", device->uuid);
    member_set_text(gpu, "bus_id", device->bus_id);
    member_set_number(gpu, "kind", kind_of(summary, device, &figures));
    for (size_t i = 0; i < FLEET_FIGURE_COUNT; i++)
        member_append(gpu, "values", rounded(figures.readings[i].value));
    return gpu;
}

/* The sentences come from an anonymized copy: once they are in the section, nothing could take a
 * user's or a process's name out of them again. */
static void add_sentences(json_t *type, const Report *machine, const Finding *finding)
{
    AUTO_REPORT Report *nameless = report_anonymized(machine);
    if (!nameless)
        return;
    diagnose(nameless);
    FOR_EACH(twin, nameless->diagnosis.findings)
        if (twin->cause == finding->cause && twin->severity == finding->severity &&
            indices_equal(&twin->devices, &finding->devices) && !member_known(type, "summary")) {
            member_set_text(type, "summary", twin->summary);
            member_set(type, "evidence", strings_to_json(&twin->evidence));
            member_set_text(type, "fix", twin->fix);
        }
}

static size_t type_of(Summary *summary, const Report *machine, const Finding *finding)
{
    AUTO_FREE char *causes = causes_join(&finding->caused_by, " ");
    AUTO_FREE char *key =
        text_format("%s %d %s", finding_cause_id(finding), (int)finding->severity, causes);
    size_t known_types = json_object_size(summary->types);
    size_t number = number_for(summary->types, key);
    if (number < known_types)
        return number;

    json_t *type = json_object();
    member_set_text(type, "cause", finding_cause_id(finding));
    member_set_text(type, "severity", severity_name(finding->severity));
    if (finding->ignored)
        member_set_flag(type, "ignored", true);
    member_set(type, "caused_by", causes_to_json(&finding->caused_by));
    member_set_number(type, "machine",
                      json_array_size(json_object_get(summary->section, "machines")));
    add_sentences(type, machine, finding);
    member_append(summary->section, "finding_types", type);
    return number;
}

/* A name alone proves nothing in a fleet, and neither does a card that has been moved. */
static void supersede_older(Summary *summary, json_t *entry, const Report *machine)
{
    FOR_EACH(device, machine->devices) {
        if (machine->host_name ? !device->uuid : !uuid_is_genuine(device->uuid))
            continue;
        const char *host = machine->host_name ? machine->host_name : "";
        AUTO_FREE char *key = text_format("%s %s", device->uuid, host);
        json_t *rival = json_object_get(summary->last_holder, key);
        bool is_older =
            moment_of(member_text(entry, "time")) < moment_of(member_text(rival, "time"));
        if (rival && rival != entry)
            member_set_flag(is_older ? entry : rival, "superseded", true);
        if (!is_older)
            json_object_set_nocheck(summary->last_holder, key, entry);
    }
}

void summary_add(Summary *summary, const Report *machine, const char *file)
{
    json_t *entry = json_object();
    member_set_text(entry, "host_name", machine->host_name);
    member_set_text(entry, "file", file);
    if (!text_equal(machine->command, "explain"))
        member_set_text(entry, "time", machine->time);
    member_set_text(entry, "verdict", verdict_name(machine->diagnosis.verdict));
    static const FactId traits[] = {HOST_DRIVER_VERSION, HOST_KERNEL, HOST_CPU_MODEL};
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        fact_set_text(entry, traits[i], fact_text(machine->host, traits[i]));

    member_append(entry, "gpus", NULL);
    FOR_EACH(device, machine->devices)
        member_append(entry, "gpus", gpu_summary(summary, machine, device));
    FOR_EACH(finding, machine->diagnosis.findings) {
        if (finding->severity == SEVERITY_NOTE && !finding->ignored)
            continue;
        json_t *item = json_object();
        member_set_number(item, "type", type_of(summary, machine, finding));
        member_set(item, "devices", indices_to_json(&finding->devices));
        member_append(entry, "findings", item);
    }
    supersede_older(summary, entry, machine);
    member_append(summary->section, "machines", entry);
}

void summary_skip(Summary *summary, const char *name_key, const char *name, const char *message)
{
    json_t *entry = json_object();
    member_set_text(entry, name_key, name);
    member_set_text(entry, "message", message);
    member_append(summary->section, "skipped", entry);
}
