#include "source/import/merge.h"

#include "source/import/source_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Report *report;
    json_t *runs; /* how often each tool has measured each GPU */
} Merge;

/* A saved report takes part as any output does. Its devices stay behind in output->part. */
static Output *output_of_report(const SavedReport *saved)
{
    Output *output = output_new(SOURCE_REPORT, saved->file);
    report_free(output->part);
    output->part = saved->report;
    output->count = 1;
    FOR_EACH(device, saved->report->devices) {
        Sighting *gpu = sighting_new(NUMBERED_BY_SMI, device->index);
        gpu->name = text_copy(device->name);
        gpu->uuid = text_copy(device->uuid);
        sighting_set_bus_id(gpu, device->bus_id);
        json_object_update(gpu->facts, device->facts);
        const Facts *shares = fact_get(device->facts, FACT_THROTTLE);
        for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
            double share = member_number(shares, throttle_reasons[reason]);
            gpu->readings[reason] = known(share);
            gpu->active[reason] = known(share) ? share : 0;
        }
        LIST_ADD(output->gpus, gpu);
    }
    return output;
}

static bool check_one_machine(const Evidence *evidence, Error *error)
{
    const SavedReport *named = NULL;
    for (size_t i = 0; i < evidence->reports.count; i++) {
        const SavedReport *saved = &evidence->reports.items[i];
        const Report *report = saved->report;
        if (text_equal(report->command, "compare") || text_equal(report->command, "mpi"))
            return fail(error, "%s describes several machines; explain it on its own.",
                        saved->file);
        if (named && report->host_name && !text_equal(report->host_name, named->report->host_name))
            return fail(error, "%s and %s are reports of different hosts; use `gpuwhy compare`.",
                        named->file, saved->file);
        named = report->host_name ? saved : named;
    }
    return true;
}

/* Saved reports go first, so that the first one keeps its indices. */
static void enlist_reports(Evidence *evidence)
{
    Outputs all = {0};
    FOR_EACH(saved, evidence->reports)
        LIST_ADD(all, output_of_report(&saved));
    evidence->reports.count = 0;
    FOR_EACH(output, evidence->outputs)
        LIST_ADD(all, output);
    free(evidence->outputs.items);
    evidence->outputs = all;
}

static void add_devices(Report *report, const Roster *roster)
{
    FOR_EACH(member, roster->members) {
        sighting_settle(member->seen);
        Device *device = report_add_device(report, member->index, member->seen->name);
        device->uuid = text_copy(member->seen->uuid);
        device->bus_id = text_copy(member->seen->bus_id);
        json_object_update(device->facts, member->seen->facts);
    }
    report_sort_devices(report);
}

static bool is_saved(const Output *output)
{
    return text_equal(output->format, SOURCE_REPORT);
}

/* What an output's part calls a GPU, as an index in the report. */
static int index_of(Output *output, const Seat *seats, int reference)
{
    if (reference == NO_DEVICE || (is_saved(output) && !report_device(output->part, reference)))
        return NO_DEVICE;
    int position =
        is_saved(output) ? output_position(output, NUMBERED_BY_SMI, reference) : reference;
    return seats[position].member ? seats[position].member->index : NO_DEVICE;
}

/* Counts this output as a run on each of its GPUs, and gives the highest count. */
static int count_run(Merge *merge, const Output *output, const Seat *seats)
{
    int run = 1;
    for (size_t i = 0; i < output->gpus.count || i == 0; i++) {
        const Member *member = i < output->gpus.count ? seats[i].member : NULL;
        Word key;
        snprintf(key.text, sizeof key.text, "%s %d", output->format,
                 member ? member->index : NO_DEVICE);
        int count = member_int(merge->runs, key.text, 0) + 1;
        json_object_set_new_nocheck(merge->runs, key.text, json_integer(count));
        run = count > run ? count : run;
    }
    return run;
}

static void move_results(Merge *merge, Output *output, const Seat *seats)
{
    Report *part = output->part;
    int run = part->measurements.count ? count_run(merge, output, seats) : 1;
    FOR_EACH(measurement, part->measurements) {
        for (size_t i = 0; i < measurement->devices.count; i++)
            measurement->devices.items[i] = index_of(output, seats, measurement->devices.items[i]);
        if (run > 1)
            member_set_number(measurement->params, "run", run);
        LIST_ADD(merge->report->measurements, measurement);
    }
    FOR_EACH(incident, part->incidents) {
        incident->device = index_of(output, seats, incident->device);
        LIST_ADD(merge->report->incidents, incident);
    }
    FOR_EACH(waiver, part->waivers) {
        int device = index_of(output, seats, waiver.device);
        if (device != NO_DEVICE || waiver.device == NO_DEVICE)
            LIST_ADD(merge->report->waivers, (Waiver){text_copy(waiver.cause), device});
    }
    part->measurements.count = part->incidents.count = 0;
}

/* Lists grow and objects gain members; of two other values the first stands. */
static void merge_host(Facts *host, Facts *more)
{
    const char *name;
    json_t *value;
    json_object_foreach(more, name, value) {
        json_t *earlier = json_object_get(host, name);
        if (json_is_array(earlier) && json_is_array(value) && !json_equal(earlier, value))
            json_array_extend(earlier, value);
        else if (json_is_object(earlier))
            json_object_update_missing(earlier, value);
        else if (!earlier)
            fact_set_named(host, name, json_deep_copy(value));
    }
}

static void move_pasted_matrix(Report *report, Output *output, const Seat *seats)
{
    json_t *matrix = json_object_get(json_object_get(output->part->sections, "topology"), "matrix");
    if (!matrix)
        return;
    json_t *topology = report_section(report, "topology");
    json_t *devices = json_object_get(matrix, "devices");
    const json_t *earlier = json_object_get(json_object_get(topology, "matrix"), "devices");
    if (json_array_size(devices) <= json_array_size(earlier))
        return;
    for (size_t i = 0; i < json_array_size(devices); i++) {
        int position = (int)json_integer_value(json_array_get(devices, i));
        json_array_set_new(devices, i, json_integer(index_of(output, seats, position)));
    }
    json_object_set(topology, "matrix", matrix);
}

static void adopt_saved(Report *report, const Output *output, const Seat *seats, bool first)
{
    const Report *saved = output->part;
    bool same_indices = true;
    for (size_t i = 0; i < saved->devices.count; i++) {
        const Device *old = saved->devices.items[i];
        Device *device = report_device(report, seats[i].member->index);
        same_indices &= device->index == old->index;
        if (!device->backend)
            device->backend = text_copy(old->backend);
        if (!device->parent)
            device->parent = text_copy(old->parent);
    }
    /* Sections name GPUs in ways that only their own rules know, so they cannot be renumbered. */
    if (same_indices)
        json_object_update_missing(report->sections, saved->sections);
    if (!report->host_name)
        report->host_name = text_copy(saved->host_name);
    if (first) {
        report_set_command(report, saved->command);
        text_assign(&report->time, saved->time);
    }
}

Report *merge_evidence(Evidence *evidence, Error *error)
{
    if (!check_one_machine(evidence, error))
        return NULL;
    enlist_reports(evidence);
    Roster roster;
    if (!roster_build(&roster, &evidence->outputs, error)) {
        roster_clear(&roster);
        return NULL;
    }
    Merge merge = {report_new("explain"), json_object()};
    Report *report = merge.report;
    add_devices(report, &roster);
    json_auto_t *sources = source_list(&evidence->outputs, &roster);
    for (size_t i = 0; i < evidence->outputs.count; i++) {
        Output *output = evidence->outputs.items[i];
        const Seat *seats = roster.seats[i];
        if (is_saved(output))
            adopt_saved(report, output, seats, i == 0);
        else
            move_pasted_matrix(report, output, seats);
        move_results(&merge, output, seats);
        merge_host(report->host, output->part->host);
    }
    /* A saved report may list sources of its own. */
    member_append(report->sections, SECTION_SOURCES, NULL);
    json_array_extend(json_object_get(report->sections, SECTION_SOURCES), sources);
    if (json_object_size(evidence->environment) > 0) {
        json_auto_t *commands =
            json_pack("{sO}", fact_catalog[HOST_ENVIRONMENT].name, evidence->environment);
        merge_host(report->host, commands);
    }
    json_decref(merge.runs);
    roster_clear(&roster);
    return report;
}
