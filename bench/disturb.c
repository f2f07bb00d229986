/* Another user of GPU 0, for bench/disturbances.py. It changes no setting.
 *
 * Prints "ready" once it is at work, and stops when its standard input closes. It exits with 0
 * only if all its work succeeded, so it also shows whether gpuwhy did it harm. */
#include "device/backend.h"
#include "source/probe/arithmetic.h"
#include "source/probe/pattern.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COPY_BYTES (256 * MIB)
#define SALT 7

static bool keep_going(const ProbeRun *run, int wait_ms)
{
    static bool announced;
    if (!announced && gpu_ok(run->gpu))
        announced = puts("ready") != EOF && fflush(stdout) == 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return announced && gpu_ok(run->gpu) && poll(&input, 1, wait_ms) == 0;
}

static bool compute(ProbeRun *run)
{
    Arithmetic load;
    arithmetic_prepare(run, ARITHMETIC_FP32, &load);
    while (keep_going(run, 0)) {
        for (int i = 0; i < 16; i++)
            gpu_launch(run->gpu, &load.launch);
        gpu_wait(run->gpu);
    }
    return arithmetic_verify(run, &load);
}

static bool copy(ProbeRun *run)
{
    Buffer buffer = gpu_allocate(run->gpu, COPY_BYTES);
    Pinned host = gpu_pin(run->gpu, COPY_BYTES);
    while (keep_going(run, 0)) {
        for (int i = 0; i < 16; i++)
            gpu_upload(run->gpu, LANE_MAIN, buffer, 0, host.data, COPY_BYTES);
        gpu_wait(run->gpu);
    }
    return true;
}

/* With `grows`, it keeps taking and returning most of what it left, as a job near its peak does. */
static bool hold(ProbeRun *run, size_t left_free, bool grows)
{
    Buffer counter = pattern_counter(run->gpu);
    pattern_fill(run, gpu_allocate(run->gpu, MIB), SALT);
    double spare = gpu_free_bytes(run->gpu) - (double)left_free;
    if (!(spare > 0))
        return false;
    Buffer held = gpu_allocate(run->gpu, (size_t)spare / MIB * MIB);
    pattern_fill(run, held, SALT);
    gpu_wait(run->gpu);
    while (keep_going(run, 5))
        if (grows)
            gpu_release(run->gpu, gpu_allocate(run->gpu, left_free / 4 * 3));
    return pattern_verify(run, held, SALT, counter, FIGURE_MEMORY_READ);
}

static bool disturb(ProbeRun *run, int argc, char **argv)
{
    int mib = 0;
    if (argc == 2 && text_equal(argv[1], "compute"))
        return compute(run);
    if (argc == 2 && text_equal(argv[1], "copy"))
        return copy(run);
    if (argc == 3 && (text_equal(argv[1], "hold") || text_equal(argv[1], "grow")) &&
        text_to_int(argv[2], 1, 1 << 20, &mib))
        return hold(run, (size_t)mib * MIB, text_equal(argv[1], "grow"));
    fputs("Usage: disturb compute | copy | hold FREE_MIB | grow FREE_MIB\n", stderr);
    return false;
}

int main(int argc, char **argv)
{
    AUTO_REPORT Report *report = report_new(NULL);
    Trouble trouble = {0};
    cuda_backend.discover(report, &trouble);
    if (report->devices.count == 0) {
        fprintf(stderr, "There is no CUDA device. %s\n", trouble.error.message);
        return EXIT_FAILURE;
    }
    ProbeRun run = {.gpu = gpu_open(&cuda_backend, 0, report->devices.items[0]->facts),
                    .report = report};
    bool unharmed = disturb(&run, argc, argv) && gpu_ok(run.gpu);
    if (!gpu_ok(run.gpu))
        fprintf(stderr, "%s\n", run.gpu->trouble.error.message);
    gpu_close(run.gpu);
    return unharmed ? EXIT_SUCCESS : EXIT_FAILURE;
}
