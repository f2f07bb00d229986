/* Usage: sample_stacks plain|cuda|window COMMAND...
 * Runs the command under the stack sampler, and prints a line of JSON for each sample and
 * mark, and one for the outcome. The first word says what the sampler is told of the command. */
#include "source/stacks/clock.h"
#include "source/stacks/sampler.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void print(json_t *line)
{
    if (json_dumpf(line, stdout, JSON_COMPACT) != 0 || putchar('\n') == EOF)
        abort();
    json_decref(line);
}

static void keep_event(void *context, const TimelineEvent *event)
{
    LIST(TimelineEvent) *events = context;
    LIST_ADD(*events, *event);
}

static void print_sample(const StackSample *sample)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < sample->stack->depth; i++) {
        const Frame *frame = &sample->stack->frames[i];
        json_array_append_new(
            frames, json_pack("[ssib]", frame->file, frame->function, frame->line, frame->library));
    }
    print(json_pack("{sssIsIsIsisisisbso}", "kind", "sample", "start", (json_int_t)sample->start,
                    "at", (json_int_t)sample->at, "end", (json_int_t)sample->end, "pid",
                    sample->pid, "tid", sample->tid, "state", sample->state, "collecting",
                    sample->collecting, "frames", frames));
}

int main(int count, char **words)
{
    pid_t program;
    if (count < 3 || posix_spawnp(&program, words[2], NULL, NULL, words + 2, environ) != 0)
        return 2;
    LIST(TimelineEvent) events = {0};
    Timeline *timeline = timeline_new();
    timeline_listen(timeline, keep_event, &events);
    int64_t began = clock_now(), cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    StackSampler *sampler = stack_sampler_start(program, timeline);
    if (strcmp(words[1], "plain") != 0)
        stack_sampler_uses_cuda(sampler, program);
    if (strcmp(words[1], "window") == 0)
        stack_sampler_hurry(sampler, program, true);
    int status;
    if (waitpid(program, &status, 0) != program)
        abort();
    StacksOutcome outcome;
    stack_sampler_stop(sampler, &outcome);
    print(json_pack("{sssssssssIsIsIsI}", "kind", "outcome", "gap", outcome.gap.error.message,
                    "advice", outcome.gap.advice, "version", outcome.python_version, "samples",
                    (json_int_t)outcome.samples, "torn", (json_int_t)outcome.torn, "cpu_time",
                    (json_int_t)(clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time), "time",
                    (json_int_t)(clock_now() - began)));
    FOR_EACH(event, events) {
        if (event.kind == TIMELINE_SAMPLE)
            print_sample(&event.sample);
        else
            print(json_pack("{sssIsi}", "kind",
                            event.mark.kind == MARK_STOPPED ? "stopped" : "continued", "at",
                            (json_int_t)event.mark.at, "pid", event.mark.pid));
    }
    free(events.items);
    timeline_free(timeline);
    return status != 0;
}
