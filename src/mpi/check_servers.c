/* One rank on each server checks it; rank 0 saves and summarizes the reports as they come. */
#include "base/file.h"
#include "compare/fleet_writer.h"
#include "device/backend.h"
#include "diagnose/diagnose.h"
#include "model/anonymize.h"
#include "model/json.h"
#include "model/numbering.h"
#include "model/sections/fleet.h"
#include "mpi/steps.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* For gpuwhy to stop its workers and print, after its own --timeout. */
#define WINDING_UP_SECONDS 5.0
#define WINDING_UP_SHARE 0.1

typedef struct {
    const CheckPlan *plan;
    Report *report;
    FleetWriter writer;
    json_t *file_names;
    double seconds;
    Error *error;
} Gathering;

bool prepare_save_dir(const char *path, Error *error)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return fail(error, "Cannot make the folder %s: %s.", path, strerror(errno));
    AUTO_FREE char *example = text_format("%s/host.json", path);
    return file_check_writable(example, error);
}

/* Under --anonymize a file is named by its server's number. The comparison's aliases get the same
 * numbers, since its list of ranks comes before the reports. */
static char *path_for(Gathering *gathering, const Member *member)
{
    AUTO_FREE char *name = gathering->plan->anonymize ? text_format("host-%d", member->server + 1)
                                                      : text_copy(member->host);
    for (char *next = name; *next; next++)
        if (!isalnum((unsigned char)*next) && (next == name || !strchr(".-", *next)))
            *next = '_';
    size_t used = json_object_size(gathering->file_names);
    if (number_for(gathering->file_names, name) < used)
        return text_format("%s/%s+%d.json", gathering->plan->save_dir, name, member->server + 1);
    return text_format("%s/%s.json", gathering->plan->save_dir, name);
}

static void save(Gathering *gathering, const Report *machine, const Member *member)
{
    AUTO_FREE char *path = path_for(gathering, member);
    AUTO_REPORT Report *nameless = gathering->plan->anonymize ? report_anonymized(machine) : NULL;
    if (nameless) {
        diagnose(nameless);
    } else if (gathering->plan->anonymize) {
        fail(gathering->error, "The report for %s could not be anonymized.", path);
        return;
    }
    AUTO_FREE char *text = report_to_text(nameless ? nameless : machine);
    file_write(path, text, strlen(text), gathering->error);
}

/* Measured in full, with no fault and nobody else on it. */
static Indices fit_gpus(const Report *machine)
{
    Indices ordinals = {0};
    FOR_EACH(finding, machine->diagnosis.findings)
        if (finding->severity == SEVERITY_FAULT)
            return ordinals;
    FOR_EACH(device, machine->devices)
        if (backend_can(device->backend, CAN_PASS_TO_MPI) &&
            !fact_is_true(device->facts, FACT_GENTLE) &&
            report_find(machine, FIGURE_MEMORY_READ, device->index) &&
            fact_int(device->facts, FACT_ORDINAL, -1) >= 0)
            LIST_ADD(ordinals, fact_int(device->facts, FACT_ORDINAL, 0));
    return ordinals;
}

static Report *report_of_hang(const Gathering *gathering, const char *host)
{
    Report *machine = report_new("check");
    machine->host_name = text_copy(host);
    report_incident(machine, INCIDENT_HANG, NO_DEVICE, "open", "The check did not end in %s.",
                    text_seconds(gathering->seconds).text);
    return machine;
}

static void take_report(Team *team, int rank, const json_t *reply, void *context)
{
    Gathering *gathering = context;
    Member *member = &team->members[rank];
    Error error = {0};
    AUTO_REPORT Report *machine = NULL;
    if (member_text(reply, "failure"))
        fail(&error, "%s", member_text(reply, "failure"));
    else if (member_is_true(reply, "hung"))
        machine = report_of_hang(gathering, member->host);
    else
        machine = report_from_json(json_object_get(reply, "report"), &error);
    if (!machine) {
        fleet_writer_skip(&gathering->writer, SERVER_HOST_NAME, member->host, error.message);
        return;
    }
    judge_alone(machine, gathering->report);
    if (gathering->plan->save_dir)
        save(gathering, machine, member);
    member->gpus = fit_gpus(machine);
    text_assign(&machine->host_name, member->host);
    fleet_writer_add(&gathering->writer, machine, NULL);
}

void check_servers(Team *team, const CheckPlan *plan, Report *report, Error *error)
{
    Gathering gathering = {
        .plan = plan,
        .report = report,
        .writer = fleet_writer_start(report),
        .file_names = json_object(),
        .seconds = plan->seconds + fmax(WINDING_UP_SECONDS, WINDING_UP_SHARE * plan->seconds),
        .error = error,
    };
    json_auto_t *arguments = strings_to_json(&plan->arguments);
    for (int rank = 0; rank < team->size; rank++)
        if (team->members[rank].first == rank)
            member_set(team_order(team, rank, ORDER_CHECK), "arguments", json_incref(arguments));
    team_step(team, "the check", gathering.seconds, take_report, &gathering);

    for (int rank = 0; rank < team->size; rank++)
        if (team->members[rank].first == rank && team->members[rank].lost)
            fleet_writer_skip(&gathering.writer, SERVER_HOST_NAME, team->members[rank].host,
                              "Its rank sent no report.");
    fleet_writer_end(&gathering.writer);
    json_decref(gathering.file_names);
}
