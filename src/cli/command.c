/* What surrounds every command: early refusals, signals and the exit status. */
#include "base/file.h"
#include "cli/options.h"
#include "compare/inputs.h"
#include "diagnose/fleet/baseline.h"
#include "render/render.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;
static int failure_status = EXIT_USAGE;

static void end_without_memory(void)
{
    fputs("gpuwhy: Out of memory.\n", stderr);
    _exit(failure_status);
}

static void note_signal(int number)
{
    caught_signal = number;
    workers_interrupt();
}

static bool cannot_handle_signals(Error *error)
{
    return fail(error, "Cannot handle signals: %s.", strerror(errno));
}

static void carry_on(int number)
{
    (void)number;
}

/* A write past `ulimit -f` then fails, and its temporary file is removed. Unlike SIG_IGN, a handler
 * is not passed on to a program that gpuwhy runs. */
static bool survive_size_limit(Error *error)
{
    sighandler_t before = signal(SIGXFSZ, carry_on);
    return (before != SIG_ERR && (before != SIG_IGN || signal(SIGXFSZ, SIG_IGN) != SIG_ERR)) ||
           cannot_handle_signals(error);
}

/* The first signal lets workers be stopped and metrics rewritten; a second one ends the process,
 * and the kernel then ends the workers. */
static bool catch_signals(Error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction catching = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND}, before;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) != 0 ||
            (before.sa_handler != SIG_IGN && sigaction(numbers[i], &catching, NULL) != 0))
            return cannot_handle_signals(error);
    /* Where a scheduler left it ignored, a worker's end and its CPU time could not be read. */
    return signal(SIGCHLD, SIG_DFL) != SIG_ERR || cannot_handle_signals(error);
}

bool output_spares_inputs(const char *path, const Options *options, Error *error)
{
    /* Saving over the baseline is how it is kept up to date. */
    bool clash = path != options->save && file_same(path, options->baseline_path);
    for (int i = 0; i < options->operand_count; i++) {
        const char *operand = options->operands[i];
        clash |= file_same(path, text_equal(operand, "-") ? "/dev/stdin" : operand);
    }
    return !clash || fail(error, "%s is named both as an input and as an output.", path);
}

static bool check_outputs(const Options *options, Error *error)
{
    const char *paths[] = {options->save, options->html, options->prometheus};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i] && !(file_check_writable(paths[i], error) &&
                          output_spares_inputs(paths[i], options, error)))
            return false;
        for (size_t j = 0; j < i; j++)
            if (file_same(paths[i], paths[j]))
                return fail(error, "%s is named for two outputs.", paths[i]);
    }
    return true;
}

/* Metrics from an earlier, healthy run must not outlive a failed one. */
static void publish_failure(const Options *options)
{
    const char *path = options->prometheus;
    AUTO_FREE char *metrics = render_prometheus(NULL);
    Error error = {0};
    if (file_check_writable(path, &(Error){0}) &&
        output_spares_inputs(path, options, &(Error){0}) &&
        !file_write(path, metrics, strlen(metrics), &error))
        say("%s", error.message);
}

int command_main(const Command *command, int argc, char **argv)
{
    failure_status = command_usage_status(command);
    alloc_set_exhausted_handler(end_without_memory);
    Options options = options_parse(command, argc, argv);

    Error error = {0};
    int status = failure_status;
    bool has_workers = (command->takes & TAKES_TIMEOUT) && !command->wraps_program;
    if (survive_size_limit(&error) && check_outputs(&options, &error) && options.baseline_path)
        options.baseline = baseline_load(options.baseline_path, &error);
    if (!failed(&error) && (!has_workers || catch_signals(&error)))
        status = command->run(&options, &error);

    show_progress(NULL);
    if (failed(&error)) {
        status = failure_status;
        if (!caught_signal)
            say("%s", error.message);
        if (options.prometheus)
            publish_failure(&options);
    }
    options_clear(&options);
    if (caught_signal)
        raise(caught_signal);
    return status;
}
