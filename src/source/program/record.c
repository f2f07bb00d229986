#include "source/program/record.h"

#include "model/sections/program.h"

#include <ctype.h>

/* NVML's utilization can still be that of whoever ran this long ago. */
#define STALE_SECONDS 1.5

typedef struct {
    Watch *watch;
    Report *report;
    OwnProcesses own;
    double late_events;
} Recording;

/* NVML and the survey write "GPU-" or "MIG-" and dashes around the same digits. */
static bool has_digits(const char *uuid, const char *digits)
{
    const char *next = uuid ? strchr(uuid, '-') : NULL;
    for (; next && *next; next++)
        if (*next != '-' && tolower((unsigned char)*next) != *digits++)
            return false;
    return next && !*digits;
}

static TracedGpu *trace_of(const Collector *collector, const Device *device)
{
    if (collector)
        FOR_EACH(gpu, collector->gpus)
            if (gpu->timeline && has_digits(device->uuid, gpu->uuid))
                return gpu;
    return NULL;
}

static const CardReadings *readings_of(const Readings *readings, const Device *device)
{
    FOR_EACH(card, readings->cards)
        if (text_equal(card->uuid, device->uuid) || text_equal(card->uuid, device->parent))
            return card;
    return NULL;
}

/* The program may see a GPU that gpuwhy does not, having changed CUDA_VISIBLE_DEVICES. */
static void add_unsurveyed(const Collector *collector, Report *report)
{
    FOR_EACH(gpu, collector->gpus) {
        bool surveyed = false;
        FOR_EACH(device, report->devices)
            surveyed |= has_digits(device->uuid, gpu->uuid);
        if (surveyed || !gpu->timeline)
            continue;
        const char *hex = gpu->uuid;
        report_add_device(report, report_next_index(report), gpu->name)->uuid =
            text_format("GPU-%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
    }
}

static OwnProcesses kin_of(const Watch *watch)
{
    static const Indices none;
    const Collector *collector = watch->collector;
    OwnProcesses own = {.numbers_agree = process_numbers_are_global(),
                        .traced = collector ? &collector->pids : &none,
                        .first_contact =
                            collector ? collector->first_contact - watch->readings.started : NAN};
    FOR_EACH(card, watch->readings.cards)
        own.numbers_agree |= card_processes_recognize(&card->listed, own.traced);
    return own;
}

/* The survey came after the program, or while it ran, so its view of these does not apply. */
static void record_others(const Recording *recording, const CardReadings *card, TimeSpan steady,
                          double first_work, Facts *facts)
{
    fact_remove(facts, FACT_UTILIZATION);
    fact_remove(facts, FACT_MEMORY_USED_BYTES);
    bool listed = fact_known(facts, FACT_PROCESSES);
    fact_remove(facts, FACT_PROCESSES);
    if (!card || !listed)
        return;
    json_t *others = card_processes_of_others(&card->listed, &recording->own, steady);
    /* How busy the others are shows only while they have the card to themselves. */
    double arrival = card_processes_last_arrival(&card->listed, others);
    double busy = readings_least_utilization(card, (TimeSpan){fmax(0, arrival), first_work});
    if (known(arrival) || busy == 0 || first_work >= STALE_SECONDS)
        fact_set_number(facts, FACT_UTILIZATION, round(busy));
    fact_set(facts, FACT_PROCESSES, others);
    fact_set_unknown(facts, FACT_PROCESSES, "they cannot be told from the program's own");
}

static void record_phases(Facts *use, TimeSpan steady, double seconds)
{
    member_set_number(use, USE_STARTUP_SECONDS, steady.from);
    member_set_number(use, USE_STEADY_SECONDS, steady.to - steady.from);
    member_set_number(use, USE_AFTER_SECONDS, fmax(0, seconds - steady.to));
}

/* NULL if the program did not use the device. */
static Facts *record_use(Recording *recording, Device *device)
{
    Watch *watch = recording->watch;
    const TracedGpu *traced = trace_of(watch->collector, device);
    const CardReadings *card = readings_of(&watch->readings, device);
    /* With a whole trace, a context that did no work does not count: PyTorch leaves many. */
    bool traced_in_full =
        watch->collector && watch->collector->records > 0 && !troubled(&watch->gap);
    if (!traced && (traced_in_full || !card ||
                    !card_processes_include_program(&card->listed, &recording->own)))
        return NULL;

    Facts *use = json_object();
    member_set_number(use, USE_DEVICE, device->index);
    TimeSpan steady;
    double first_work = 0, started = watch->readings.started;
    if (traced) {
        RunPhases phases = gpu_timeline_record(traced->timeline, use);
        steady = (TimeSpan){fmax(0, phases.steady_from - started), phases.steady_to - started};
        first_work = phases.first_work - started;
        recording->late_events += phases.late_events;
    } else {
        steady = readings_active(card);
        first_work = recording->own.first_contact;
    }
    /* Work goes on until tracing has stopped, and a child can outlive the program. */
    watch->seconds = fmax(watch->seconds, steady.to);
    record_phases(use, steady, watch->seconds);
    record_others(recording, card, steady, first_work, device->facts);
    if (card)
        readings_record_card(card, steady, recording->report, device, use);
    readings_record_host(&watch->readings, steady, use);
    fact_set_number(recording->report->host, HOST_CPU_THROTTLED, member_number(use, USE_THROTTLED));
    return use;
}

static void keep_only(Report *report, const Indices *used)
{
    size_t kept = 0;
    FOR_EACH(device, report->devices)
        if (indices_contain(used, device->index))
            report->devices.items[kept++] = device;
        else
            device_free(device);
    report->devices.count = kept;
    kept = 0;
    FOR_EACH(incident, report->incidents)
        if (incident->device == NO_DEVICE || indices_contain(used, incident->device))
            report->incidents.items[kept++] = incident;
        else
            incident_free(incident);
    report->incidents.count = kept;
}

static void record_command(Facts *section, const ChildProgram *program, char *const *arguments)
{
    member_set_text(section, "process_name", basename(arguments[0]));
    AUTO_STRINGS Strings words = {0};
    for (char *const *argument = arguments; *argument; argument++)
        strings_add(&words, *argument);
    AUTO_FREE char *line = strings_join(&words, " ");
    member_set_text(section, "command_line", line);
    if (!known(program->ended))
        member_set_flag(section, PROGRAM_RUNNING, true);
    else if (program->signal)
        member_set_number(section, PROGRAM_SIGNAL, program->signal);
    else
        member_set_number(section, PROGRAM_EXIT_STATUS, program->exit_status);
}

static void record_coverage(const Recording *recording, Facts *section)
{
    const Collector *collector = recording->watch->collector;
    const Trouble *gap = &recording->watch->gap;
    if (collector) {
        member_set_number(section, PROGRAM_CUDA_PROCESSES, collector->processes);
        member_set_number(section, PROGRAM_RECORDS, collector->records);
        member_set_number(section, PROGRAM_LOST_RECORDS,
                          collector->lost_records + recording->late_events);
        if (collector->cupti_version)
            member_set_number(section, PROGRAM_CUPTI_VERSION, collector->cupti_version);
    }
    if (troubled(gap)) {
        json_t *why = json_object();
        member_set_text(why, "message", gap->error.message);
        member_set_text(why, "advice", gap->advice[0] ? gap->advice : NULL);
        member_set(section, PROGRAM_TRACE_GAP, why);
    }
}

/* The survey has already said so if NVML does not start at all. */
static void record_reading_trouble(const Readings *readings, Report *report)
{
    FOR_EACH(incident, report->incidents)
        if (text_equal(incident->step, "nvml"))
            return;
    if (troubled(&readings->trouble))
        trouble_record(&readings->trouble, report, NO_DEVICE, "nvml");
}

void watch_record(Watch *watch, const ChildProgram *program, char *const *arguments, Report *report)
{
    Recording recording = {.watch = watch, .report = report, .own = kin_of(watch)};
    Facts *section = report_section(report, SECTION_PROGRAM);
    record_command(section, program, arguments);
    if (watch->collector)
        add_unsurveyed(watch->collector, report);
    /* The survey did not read these while the program ran. */
    fact_remove(report->host, HOST_CPU_BUSY);
    fact_remove(report->host, HOST_CPU_THROTTLED);

    AUTO_INDICES Indices used = {0};
    member_append(section, PROGRAM_GPUS, NULL);
    FOR_EACH(device, report->devices) {
        Facts *use = record_use(&recording, device);
        if (use) {
            LIST_ADD(used, device->index);
            member_append(section, PROGRAM_GPUS, use);
        }
    }
    keep_only(report, &used);
    member_set_number(section, PROGRAM_SECONDS, watch->seconds);
    record_coverage(&recording, section);
    record_reading_trouble(&watch->readings, report);
}
