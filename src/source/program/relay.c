/* Ctrl-C, `timeout` and schedulers signal the whole process group, and a second copy from here
 * would interrupt the program's own handler. Nothing in a signal says whether the group got it, so
 * a witness, an idle process in the same group, is asked whether it did. */
#include "source/program/relay.h"

#include "base/alloc.h"
#include "base/numbers.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Some senders go through the processes one by one, or signal gpuwhy and then its group. */
#define SPREAD_MS 50
#define ANSWER_MS 500
#define ECHO_SECONDS 0.25

/* Job control, and what reports this process's own faults, writes and children. */
static const int kept[] = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS,
                           SIGFPE,  SIGILL,  SIGTRAP, SIGSYS,  SIGPIPE, SIGXFSZ, SIGCHLD};

static _Atomic pid_t target;
static _Atomic double echoes_until;
static pid_t witness = -1;
static int witness_socket = -1;

/* In the child, where every signal stays blocked, and so pending. */
static void bear_witness(int socket)
{
    /* Under gpuwhy's name it would share every `pkill gpuwhy`, which the program would then miss.
     */
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != socket)
            close(stream);
    for (unsigned char number; read(socket, &number, 1) == 1;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        if (sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = SPREAD_MS * 1000000L}) < 0)
            number = 0;
        if (write(socket, &number, 1) != 1)
            return;
    }
}

static bool group_got(int number)
{
    unsigned char byte = (unsigned char)number;
    return send(witness_socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
           poll(&(struct pollfd){.fd = witness_socket, .events = POLLIN}, 1, ANSWER_MS) == 1 &&
           read(witness_socket, &byte, 1) == 1 && byte == number;
}

/* After "gpuwhy, then its group" a second copy is waiting here, which the witness has not had. */
static void drop_pending(int number)
{
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    sigtimedwait(&same, NULL, &(struct timespec){0});
}

static void pass_on(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved_errno = errno;
    /* An abort here must not take the program with it. */
    bool own = origin->si_pid == getpid();
    if (target && !own) {
        if (!group_got(number) || getpgid(target) != getpgrp())
            kill(target, number);
        else if (number < SIGRTMIN) /* Real-time signals queue, so the witness has each copy. */
            drop_pending(number);
    } else if ((own || clock_seconds() > echoes_until) && signal(number, SIG_DFL) != SIG_ERR) {
        raise(number);
    }
    errno = saved_errno;
}

/* Without a witness every signal is passed on. */
static void start_witness(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    witness = fork();
    if (witness == 0) {
        close(sockets[0]);
        bear_witness(sockets[1]);
        _exit(0);
    }
    close(sockets[1]);
    witness_socket = sockets[0];
}

void relay_start(pid_t program)
{
    target = program;
    start_witness();
    struct sigaction passing = {.sa_sigaction = pass_on, .sa_flags = SA_RESTART | SA_SIGINFO};
    sigfillset(&passing.sa_mask);
    sigset_t relayed = passing.sa_mask;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigdelset(&relayed, kept[i]);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (sigismember(&relayed, number) == 1)
            sigaction(number, &passing, NULL);
}

void relay_stop(void)
{
    echoes_until = clock_seconds() + ECHO_SECONDS;
    target = 0;
    if (witness > 0 && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
    if (witness_socket >= 0)
        close(witness_socket);
    witness = witness_socket = -1;
}
