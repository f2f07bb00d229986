/* Usage: name_stacks running|exited COMMAND...
 * The command prints "ready", then a line of return addresses for each stack, and waits for a line
 * of input after each of these. This prints each stack's frames as a line of JSON. The first word
 * says when the addresses are named. */
#include "base/text.h"
#include "source/stacks/native.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_stack(NativeStacks *stacks, pid_t pid, char *line)
{
    uint64_t addresses[STACK_MOST_FRAMES];
    size_t count = 0;
    while (count < COUNT_OF(addresses) && (addresses[count] = strtoull(line, &line, 16)))
        count++;
    const Stack *stack = native_stack(stacks, pid, addresses, count);
    json_t *frames = json_array();
    for (size_t i = 0; stack && i < stack->depth; i++) {
        const Frame *frame = &stack->frames[i];
        json_array_append_new(
            frames, json_pack("[ssib]", frame->file, frame->function, frame->line, frame->library));
    }
    if (json_dumpf(frames, stdout, JSON_COMPACT) != 0 || putchar('\n') == EOF)
        abort();
    json_decref(frames);
}

static pid_t start(char **command, FILE **output, int *input)
{
    int to[2], from[2];
    pid_t pid;
    posix_spawn_file_actions_t actions;
    if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0 ||
        posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, to[0], STDIN_FILENO) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, from[1], STDOUT_FILENO) != 0 ||
        posix_spawnp(&pid, command[0], &actions, NULL, command, environ) != 0)
        abort();
    posix_spawn_file_actions_destroy(&actions);
    close(to[0]);
    close(from[1]);
    *input = to[1];
    *output = alloc_checked(fdopen(from[0], "r"));
    return pid;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    FILE *output;
    int input, status;
    pid_t pid = start(words + 2, &output, &input);
    Names *names = names_new();
    NativeStacks *stacks = native_stacks_new(names);
    AUTO_STRINGS Strings kept = {0};
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, output) > 0;) {
        if (text_equal(line, "ready\n"))
            native_stacks_meet(stacks, pid);
        else if (text_equal(words[1], "running"))
            print_stack(stacks, pid, line);
        else
            strings_add(&kept, line);
        if (write(input, "\n", 1) != 1)
            abort();
    }
    if (waitpid(pid, &status, 0) != pid)
        abort();
    FOR_EACH(addresses, kept)
        print_stack(stacks, pid, addresses);
    native_stacks_forget(stacks, pid);
    native_stacks_free(stacks);
    names_free(names);
    fclose(output);
    return status != 0;
}
