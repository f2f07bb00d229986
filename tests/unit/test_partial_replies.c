/* Real workers that fail in the middle of a probe. This executable is its own worker: it runs the
 * real probes on PoCL, and fails when it is asked for a chosen kernel. */
#include "device/backend.h"
#include "source/probe/dispatch.h"
#include "source/requests.h"
#include "support/unit.h"
#include "worker/channel.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define AMPLE_SECONDS 600
#define CURVE_POINTS 1000
/* Together they are several times what a socket holds. */
#define MANY_PARTIALS 100

static sigset_t signals;
static json_t *plan; /* {kernel, hang} */

static void tell_parent(void)
{
    if (kill(getppid(), SIGUSR1) != 0)
        abort();
}

static Kernel find_or_fail(Gpu *gpu, void *module, const char *name)
{
    if (!text_equal(name, member_text(plan, "kernel")))
        return opencl_backend.find_kernel(gpu, module, name);
    if (!member_is_true(plan, "hang"))
        _exit(EXIT_FAILURE);
    tell_parent();
    for (;;)
        pause();
}

static json_t *serve_plant(WorkerState *worker, const json_t *arguments,
                           __attribute__((unused)) Trouble *trouble)
{
    static Backend failing;
    failing = opencl_backend;
    failing.find_kernel = find_or_fail;
    worker->gpu->backend = &failing;
    worker->device_budget = 24 * MIB;
    plan = json_deep_copy(arguments);
    return NULL;
}

static Measurement *add_long_curve(Report *part)
{
    Measurement *curve = report_measure(part, FIGURE_SUSTAINED_CLOCK, 0, 0);
    for (int i = 0; i < CURVE_POINTS; i++)
        measurement_add_point(curve, i, i);
    return curve;
}

/* Sends a long curve again and again without being read, and ends with its count as the value. */
static json_t *serve_flood(WorkerState *worker, __attribute__((unused)) const json_t *arguments,
                           __attribute__((unused)) Trouble *trouble)
{
    AUTO_REPORT Report *part = worker_new_part(worker);
    Measurement *curve = add_long_curve(part);
    for (int i = 1; i <= MANY_PARTIALS; i++) {
        curve->value = i;
        worker_send_partial(worker, part);
    }
    tell_parent();
    curve->value = MANY_PARTIALS + 1;
    return worker_finish_part(worker, part);
}

/* Waits for room before each partial, and then lets the worker with the given pid answer. */
static json_t *serve_steady(WorkerState *worker, const json_t *arguments,
                            __attribute__((unused)) Trouble *trouble)
{
    AUTO_REPORT Report *part = worker_new_part(worker);
    add_long_curve(part);
    for (int i = 0; i < MANY_PARTIALS / 4; i++) {
        while (!channel_has_room(WORKER_SOCKET))
            usleep(1000);
        worker_send_partial(worker, part);
    }
    if (kill(member_int(arguments, "pid", getpid()), SIGUSR1) != 0)
        abort();
    return NULL;
}

static json_t *serve_pid(__attribute__((unused)) WorkerState *worker,
                         __attribute__((unused)) const json_t *arguments,
                         __attribute__((unused)) Trouble *trouble)
{
    return json_pack("{si}", "pid", (int)getpid());
}

/* Workers inherit the blocked signal. */
static json_t *serve_wait(__attribute__((unused)) WorkerState *worker,
                          __attribute__((unused)) const json_t *arguments,
                          __attribute__((unused)) Trouble *trouble)
{
    return json_pack("{si}", "signal", sigwaitinfo(&signals, NULL));
}

static int serve(void)
{
    LIST(WorkerRequest) requests = {0};
    LIST_ADD(requests, (WorkerRequest){"plant", serve_plant});
    LIST_ADD(requests, (WorkerRequest){"flood", serve_flood});
    LIST_ADD(requests, (WorkerRequest){"steady", serve_steady});
    LIST_ADD(requests, (WorkerRequest){"pid", serve_pid});
    LIST_ADD(requests, (WorkerRequest){"wait", serve_wait});
    for (const WorkerRequest *request = worker_requests; request->name; request++)
        LIST_ADD(requests, *request);
    LIST_ADD(requests, (WorkerRequest){0});
    int status = worker_serve(requests.items);
    free(requests.items);
    return status;
}

static Report *report;
static Session *session;
static SessionGpu *cpu;

static int open_cpu(__attribute__((unused)) void **state)
{
    report = report_new("bench");
    session = session_start(report, &(SessionPlan){.backend = "opencl"}, &(Error){0});
    if (!session)
        return -1;
    session_open(session);
    FOR_EACH(gpu, session->gpus)
        if (gpu->worker)
            cpu = gpu;
    return session_open_count(session) == 1 ? 0 : -1;
}

static int close_cpu(__attribute__((unused)) void **state)
{
    session_end(session);
    report_free(report);
    return 0;
}

static void await_signal(void)
{
    assert_int_equal(sigtimedwait(&signals, NULL, &(struct timespec){AMPLE_SECONDS, 0}), SIGUSR1);
}

static void fail_at(const char *kernel, bool hang)
{
    AUTO_REPLY Reply reply = worker_ask(
        cpu->worker, "plant", json_pack("{sssb}", "kernel", kernel, "hang", hang), AMPLE_SECONDS);
    assert_non_null(reply.body);
}

/* The parent starts to wait only once the worker hangs, so the test depends on no timing. */
static void hang_at(const char *kernel, double seconds_allowed)
{
    fail_at(kernel, true);
    session_send(session, cpu, "probe", json_pack("{ss}", "name", "bandwidth"), seconds_allowed);
    await_signal();
}

static bool has(FigureId figure)
{
    FOR_EACH(measurement, report->measurements)
        if (measurement->figure == figure && measurement->value > 0)
            return true;
    return false;
}

static void assert_ended_by(IncidentKind kind)
{
    assert_int_equal(report->incidents.items[report->incidents.count - 1]->kind, kind);
    assert_null(cpu->worker);
}

static void assert_all_but_triad_kept(void)
{
    assert_true(has(FIGURE_MEMORY_READ) && has(FIGURE_MEMORY_WRITE) && has(FIGURE_MEMORY_COPY));
    assert_false(has(FIGURE_MEMORY_TRIAD));
}

/* The triad has been timed by then, but not checked. */
TEST(a_crash_keeps_only_what_was_verified)
{
    fail_at("k_check_triad", false);
    probe_dispatch(session, PROBE_BANDWIDTH, EFFORT_QUICK, NULL);
    assert_all_but_triad_kept();
    assert_ended_by(INCIDENT_CRASH);
}

TEST(a_hang_keeps_what_was_measured)
{
    hang_at("k_triad", 0);
    assert_false(session_absorb(session, cpu, "bandwidth"));
    assert_all_but_triad_kept();
    assert_ended_by(INCIDENT_HANG);
}

TEST(an_unread_worker_is_not_held_up_and_its_answer_replaces_the_partials)
{
    session_send(session, cpu, "flood", NULL, AMPLE_SECONDS);
    await_signal();
    assert_true(session_absorb(session, cpu, "flood"));
    assert_int_equal(report->measurements.count, 1);
    assert_near(report->measurements.items[0]->value, MANY_PARTIALS + 1, 0);
}

TEST(a_worker_is_read_while_another_is_waited_for)
{
    Worker *waiting = worker_start();
    AUTO_REPLY Reply pid = worker_ask(waiting, "pid", NULL, AMPLE_SECONDS);
    assert_non_null(pid.body);
    session_send(session, cpu, "steady", json_incref(pid.body), AMPLE_SECONDS);
    AUTO_REPLY Reply woken = worker_ask(waiting, "wait", NULL, AMPLE_SECONDS);
    worker_stop(waiting);
    assert_int_equal(member_int(woken.body, "signal", 0), SIGUSR1);
    json_auto_t *answer = session_receive(session, cpu, "steady");
    assert_non_null(answer);
}

/* Last, since an interruption lasts. */
TEST(an_interruption_keeps_what_was_measured)
{
    hang_at("k_triad", AMPLE_SECONDS);
    workers_interrupt();
    assert_false(session_absorb(session, cpu, "bandwidth"));
    assert_all_but_triad_kept();
    assert_ended_by(INCIDENT_OUT_OF_TIME);
}

#define WITH_CPU(test) cmocka_unit_test_setup_teardown(test, open_cpu, close_cpu)

int main(int count, char **arguments)
{
    if (setenv("OCL_ICD_VENDORS", "pocl.icd", 1) != 0 || sigemptyset(&signals) != 0 ||
        sigaddset(&signals, SIGUSR1) != 0 || sigprocmask(SIG_BLOCK, &signals, NULL) != 0)
        return EXIT_FAILURE;
    if (count == 2 && text_equal(arguments[1], WORKER_ARGUMENT))
        return serve();
    const struct CMUnitTest tests[] = {
        WITH_CPU(a_crash_keeps_only_what_was_verified),
        WITH_CPU(a_hang_keeps_what_was_measured),
        WITH_CPU(an_unread_worker_is_not_held_up_and_its_answer_replaces_the_partials),
        WITH_CPU(a_worker_is_read_while_another_is_waited_for),
        WITH_CPU(an_interruption_keeps_what_was_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
