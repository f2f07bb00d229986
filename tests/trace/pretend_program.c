/* A CUDA program in outline: loads the injected library as cuInit does, then acts out the lines
 * of its standard input through the stand-in for libcupti. Times are in microseconds.
 *
 *   kernel TIME BLOCKS THREADS NAME        launch ...: the same, with the call that launched it
 *   upload|download TIME BYTES PAGEABLE    peer|fill TIME BYTES
 *   gap TIME        wait TIME: the call that waited through the TIME before
 *   device ORDINAL  storm COUNT: kernels as fast as it can       unfinished
 *   profiler        profiler-ends          fork       abort      status: whether it is traced
 */
#include "cupti_standin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLACK_NS 5000000

static __typeof__(&standin_record) record;
static __typeof__(&cuptiGetTimestamp) timestamp;
static void *cupti;
static uint64_t cursor;
static uint32_t device, version, correlation;

static void *needed(void *address)
{
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return address;
}

#define CUPTI(name) ((__typeof__(&(name)))needed(dlsym(cupti, #name)))

/* The script's times are exact however slowly this runs, but never far ahead of the clock. */
static uint64_t advance(long microseconds)
{
    uint64_t now;
    cursor += microseconds * 1000;
    timestamp(&now);
    if (cursor > now + SLACK_NS)
        usleep((cursor - now) / 1000);
    return cursor;
}

#define RECORD(type, ...) record(&(type){.deviceId = device, __VA_ARGS__}, sizeof(type))

static void kernel(uint64_t start, uint64_t end, int blocks, int threads, const char *name)
{
#define KERNEL(type) \
    RECORD(type, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start, .end = end, \
           .gridX = 1, .gridY = blocks, .gridZ = 1, .blockX = 1, .blockY = 1, .blockZ = threads, \
           .registersPerThread = 24, .staticSharedMemory = 16, .dynamicSharedMemory = 48, \
           .name = name, .correlationId = correlation)
    if (version < 19)
        KERNEL(CUpti_ActivityKernel4);
#if CUPTI_API_VERSION >= 19
    else if (version < 130000)
        KERNEL(CUpti_ActivityKernel9);
#endif
#if CUPTI_API_VERSION >= 130000
    else
        KERNEL(CUpti_ActivityKernel10);
#endif
}

static void copy(uint64_t start, uint64_t end, long bytes, bool upload, bool pageable)
{
    uint8_t host =
        pageable ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
#define COPY(type) \
    RECORD(type, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .start = start, .end = end, .bytes = bytes, \
           .copyKind = upload ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, \
           .srcKind = upload ? host : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, \
           .dstKind = upload ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : host)
#if CUPTI_API_VERSION >= 130000
    if (version >= 130000)
        COPY(CUpti_ActivityMemcpy6);
    else
#endif
        COPY(CUpti_ActivityMemcpy3);
}

/* CUPTI's names last as long as the process. */
static const char *lasting(const char *name)
{
    static char *names[256];
    size_t i = 0;
    while (names[i] && strcmp(names[i], name) != 0 && i + 1 < sizeof names / sizeof *names)
        i++;
    return names[i] ? names[i] : (names[i] = strdup(name));
}

static inline __attribute__((always_inline)) void call(uint32_t function, uint64_t start,
                                                       uint64_t end)
{
    record(&(CUpti_ActivityAPI){.kind = CUPTI_ACTIVITY_KIND_RUNTIME,
                                .cbid = function,
                                .start = start,
                                .end = end,
                                .threadId = (uint32_t)pthread_self(),
                                .correlationId = ++correlation},
           sizeof(CUpti_ActivityAPI));
}

static __attribute__((noinline)) void wait_for_gpu(long microseconds)
{
    call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, cursor - microseconds * 1000,
         cursor + 1000);
}

static void act_timed(const char *verb, const long *numbers, const char *name)
{
    uint64_t start = cursor, end = advance(numbers[0]);
    if (strcmp(verb, "launch") == 0)
        call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, start - 2000, start - 1000);
    if (strcmp(verb, "kernel") == 0 || strcmp(verb, "launch") == 0)
        kernel(start, end, (int)numbers[1], (int)numbers[2], lasting(name));
    else if (strcmp(verb, "upload") == 0 || strcmp(verb, "download") == 0)
        copy(start, end, numbers[1], *verb == 'u', numbers[2]);
    else if (strcmp(verb, "peer") == 0)
        RECORD(CUpti_ActivityMemcpyPtoP2, .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .start = start,
               .end = end, .bytes = numbers[1]);
    else if (strcmp(verb, "fill") == 0)
        RECORD(CUpti_ActivityMemset2, .kind = CUPTI_ACTIVITY_KIND_MEMSET, .start = start,
               .end = end, .bytes = numbers[1]);
}

static void subscribe(void)
{
    /* gpuwhy holds the place for an instant now and then. */
    CUpti_SubscriberHandle subscriber;
    for (int tries = 0; CUPTI(cuptiSubscribe)(&subscriber, NULL, NULL) != CUPTI_SUCCESS; tries++) {
        if (tries == 100)
            exit(EXIT_FAILURE);
        usleep(1000);
    }
}

static void act(char *line)
{
    const char *verb = strsep(&line, " \n");
    if (!line)
        exit(EXIT_FAILURE);
    long numbers[3] = {0};
    for (size_t i = 0; i < 3; i++)
        numbers[i] = strtol(line, &line, 10);
    if (strcmp(verb, "device") == 0) {
        device = numbers[0];
    } else if (strcmp(verb, "storm") == 0) {
        for (long i = 0; i < numbers[0]; i++, cursor += 2)
            kernel(cursor, cursor + 1, 1, 1, "storm");
    } else if (strcmp(verb, "unfinished") == 0) {
        kernel(0, 0, 1, 1, "unfinished");
    } else if (strcmp(verb, "profiler") == 0) {
        subscribe();
    } else if (strcmp(verb, "profiler-ends") == 0) {
        CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    } else if (strcmp(verb, "wait") == 0) {
        wait_for_gpu(numbers[0]);
    } else if (strcmp(verb, "fork") == 0) {
        if (fork() == 0)
            exit(EXIT_SUCCESS);
        wait(NULL);
    } else if (strcmp(verb, "abort") == 0) {
        abort();
    } else if (strcmp(verb, "status") == 0) {
        printf("%s %u\n", CUPTI(standin_enabled)() ? "on" : "off", CUPTI(standin_flushes)());
    } else {
        line += strspn(line, " ");
        act_timed(verb, numbers, strsep(&line, "\n"));
    }
}

static void load_cupti(void)
{
    cupti = needed(dlopen(STANDIN_CUPTI, RTLD_NOW));
    record = CUPTI(standin_record);
    timestamp = CUPTI(cuptiGetTimestamp);
    CUPTI(cuptiGetVersion)(&version);
}

/* With "preloaded" it has libcupti before it starts CUDA, as PyTorch has; with "profiled" a
 * profiler has subscribed by then too. */
int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1)
        load_cupti();
    if (argc > 1 && strcmp(argv[1], "profiled") == 0)
        subscribe();
    CUresult (*start_cuda)(unsigned) =
        needed(dlsym(needed(dlopen("libcuda.so.1", RTLD_NOW)), "cuInit"));
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    void *library = injected ? dlopen(injected, RTLD_NOW) : NULL;
    int (*inject)(void) = library ? needed(dlsym(library, "InitializeInjection")) : NULL;
    if ((inject && inject() != 1) || start_cuda(0) != CUDA_SUCCESS)
        return EXIT_FAILURE;
    load_cupti();
    timestamp(&cursor);
    for (char line[8192]; fgets(line, sizeof line, stdin);)
        act(line);
    return EXIT_SUCCESS;
}
