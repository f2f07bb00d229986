#include "source/tune/runner.h"

#include "model/sections/tune.h"

#define LOAD_SECONDS 180.0
/* The sampler repeats a launch; one that took this many times its first run has stopped ending. */
#define MOST_REPEATS 40

void attempt_conclude(const Attempt *attempt, const char *outcome, const char *message)
{
    member_set_text(attempt->record, "outcome", outcome);
    member_set_text(attempt->record, "message", message);
}

bool attempt_was_timed(const Attempt *attempt)
{
    return text_equal(member_text(attempt->record, "outcome"), OUTCOME_TIMED);
}

void runner_discard(Runner *runner)
{
    worker_stop(runner->gpu->worker);
    runner->gpu->worker = NULL;
    runner->loaded = false;
}

/* After NULL, `*incident` is what the session recorded instead, now out of the report, or NULL. */
static json_t *exchange(Runner *runner, json_t *request, double seconds, Incident **incident)
{
    Report *report = runner->session->report;
    size_t before = report->incidents.count;
    session_send(runner->session, runner->gpu, "tune", request, seconds);
    json_t *reply = session_receive(runner->session, runner->gpu, "tune");
    *incident = NULL;
    if (reply)
        return reply;
    runner_discard(runner);
    Incident *last = report->incidents.count > before
                         ? report->incidents.items[report->incidents.count - 1]
                         : NULL;
    /* All else that goes wrong around a user's kernel is the kernel's doing, not the GPU's. */
    runner->stopped = !last || last->kind == INCIDENT_OUT_OF_TIME || last->kind == INCIDENT_LOST;
    if (!runner->stopped)
        *incident = report->incidents.items[--report->incidents.count];
    return NULL;
}

static void add_lines(Text *text, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        text_add(text, "\n%s", json_string_value(json_array_get(lines, i)));
}

bool runner_load(Runner *runner, Text *log, Error *error)
{
    if (!runner->gpu->worker && !session_reopen(runner->session, runner->gpu)) {
        runner->stopped = true;
        return false;
    }
    Incident *incident = NULL;
    json_t *request = json_pack("{ssso}", "step", "load", "plan", plan_to_json(runner->plan));
    json_auto_t *reply = exchange(runner, request, LOAD_SECONDS, &incident);
    if (incident) {
        fail(error, "%s could not be loaded. %s", runner->plan->path, incident->message);
        incident_free(incident);
    }
    AUTO_TEXT Text refusal = {0};
    add_lines(&refusal, json_object_get(reply, "refusal"));
    add_lines(log, json_object_get(reply, "log"));
    if (refusal.length > 0)
        fail(error, "%s", text_view(&refusal) + 1);
    runner->loaded = reply && refusal.length == 0;
    runner->upkeep_seconds = member_number(reply, "upkeep_seconds");
    if (runner->loaded && !runner->kernels)
        runner->kernels = json_incref(json_object_get(reply, "kernels"));
    return runner->loaded;
}

static bool ensure_loaded(Runner *runner)
{
    AUTO_TEXT Text log = {0};
    Error error = {0};
    if (!runner->loaded && !runner->stopped && !runner_load(runner, &log, &error))
        runner->stopped = true;
    if (failed(&error))
        report_incident(runner->session->report, INCIDENT_UNAVAILABLE, runner->gpu->device->index,
                        "tune", "%s", error.message);
    return !runner->stopped;
}

static void blame_kernel(const Runner *runner, const Attempt *attempt, const Incident *incident)
{
    AUTO_FREE char *late =
        text_format("It did not end within %s.", text_seconds(runner->plan->launch_seconds).text);
    if (incident->kind == INCIDENT_HANG)
        attempt_conclude(attempt, OUTCOME_ENDLESS, late);
    else
        attempt_conclude(attempt, OUTCOME_FAULT, incident->message);
}

json_t *runner_ask(Runner *runner, const char *step, const Attempt *attempt)
{
    if (!ensure_loaded(runner))
        return NULL;
    double seconds = runner->plan->launch_seconds + 4 * runner->upkeep_seconds;
    if (text_equal(step, "time"))
        seconds += MOST_REPEATS * attempt->wall_seconds;
    json_t *request = json_pack("{sssisi}", "step", step, "kernel", (int)attempt->kernel, "threads",
                                (int)attempt->threads);
    Incident *incident = NULL;
    json_auto_t *reply = exchange(runner, request, seconds, &incident);
    if (incident) {
        blame_kernel(runner, attempt, incident);
        incident_free(incident);
    }
    if (member_is_true(reply, "far_astray"))
        runner_discard(runner);
    if (member_known(reply, "refused"))
        attempt_conclude(attempt, OUTCOME_REFUSED, member_text(reply, "refused"));
    else if (member_known(reply, "stray"))
        attempt_conclude(attempt, OUTCOME_STRAY, member_text(reply, "stray"));
    else
        return json_incref(reply);
    return NULL;
}
