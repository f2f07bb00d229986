#include "trace/products.h"

#include "trace/cupti_loader.h"
#include "trace/records.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* cuBLASLt's mask for the calls that launch a kernel. */
#define LOG_LAUNCHES 2
#define MOST_LINES 4000

typedef void LogListener(int level, const char *function, const char *message);

static TraceRing *ring;
static int (*set_mask)(int);
static _Atomic int lines;

static void take_line(__attribute__((unused)) int level, const char *function, const char *message)
{
    if (function && message && strstr(function, "Matmul") && lines++ < MOST_LINES)
        records_send(ring, (RingEvent){.kind = EVENT_PRODUCT}, message);
}

/* The log goes to standard output as well as to the listener, unless it is given a file. */
static bool listen_to_log(void)
{
    if (getenv("CUBLASLT_LOG_LEVEL") || getenv("CUBLASLT_LOG_MASK") || getenv("CUBLASLT_LOG_FILE"))
        return false;
    void *library = loaded_library("libcublasLt.so");
    int (*set_file)(FILE *) = library ? dlsym(library, "cublasLtLoggerSetFile") : NULL;
    int (*set_listener)(LogListener *) =
        library ? dlsym(library, "cublasLtLoggerSetCallback") : NULL;
    FILE *nowhere = set_file && set_listener ? fopen("/dev/null", "we") : NULL;
    if (nowhere && set_file(nowhere) == 0 && set_listener(take_line) == 0)
        set_mask = dlsym(library, "cublasLtLoggerSetMask");
    return set_mask;
}

void products_log(TraceRing *shared, bool on)
{
    static bool tried, is_on;
    on &= lines < MOST_LINES;
    if (on && !tried) {
        tried = true;
        ring = shared;
        listen_to_log();
    }
    if (set_mask && on != is_on && set_mask(on ? LOG_LAUNCHES : 0) == 0)
        is_on = on;
}
