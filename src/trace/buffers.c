#include "trace/buffers.h"

#include "trace/records.h"

#include <execinfo.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* CUPTI keeps a buffer until all its work has ended, so on a busy GPU until it is full. Sizing each
 * to last a fraction of a second bounds what a crash loses, and keeps a launch storm cheap. */
#define SMALLEST_BUFFER ((size_t)4 << 10)
/* A profiler that takes over loses the records that still go into the last one. */
#define LARGEST_BUFFER ((size_t)16 << 10)
#define BACKLOG_BUFFER ((size_t)128 << 10)
#define MOST_LENT 736
/* A graph's launch fills many at once, and must not run out of them. */
#define MOST_SMALL_LENT 256
/* A stack takes about 10 us, and a record of a launch and its call about 140 bytes each. */
#define STACKS_PER_SECOND 1000
#define RECORD_BYTES 140

typedef struct {
    _Atomic(uint8_t *) buffer;
    CallStack caller;
} Loan;

static TraceRing *ring;
static pid_t process;
static Loan loans[MOST_LENT];
static _Atomic size_t buffer_bytes = SMALLEST_BUFFER, bytes_since_resize;
static _Atomic long lent, records_per_stack = 1;
static _Atomic unsigned long requests;
static _Atomic bool taking_stacks;

static Loan *change_loan(uint8_t *from, uint8_t *to)
{
    for (Loan *loan = loans; loan < loans + MOST_LENT; loan++) {
        uint8_t *expected = from;
        if (loan->buffer == from && atomic_compare_exchange_strong(&loan->buffer, &expected, to))
            return loan;
    }
    return NULL;
}

/* CUPTI asks for a buffer from within the job's own call, which is the one way to see its stack
 * without taking the subscription that the job's own profiler may need. The number of records
 * varies, so that each call of a loop gets its turn. */
static void take_stack(CallStack *caller, size_t *most_records)
{
    caller->at = monotonic_ns();
    caller->thread = (pid_t)syscall(SYS_gettid);
    caller->depth = backtrace(caller->addresses, TRACE_STACK_DEPTH);
    *most_records = 1 + (uint64_t)caller->at / 8 % (2 * records_per_stack - 1);
}

/* From malloc, since a profiler that takes over may free it. Without one CUPTI drops records. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    bool few_lent = lent < MOST_SMALL_LENT;
    bool recording = ring->state <= TRACE_PAUSED;
    size_t wanted = few_lent && recording ? buffer_bytes : BACKLOG_BUFFER;
    *buffer = malloc(wanted);
    *size = *most_records = 0;
    Loan *loan = *buffer ? change_loan(NULL, *buffer) : NULL;
    if (!loan) {
        free(*buffer);
        *buffer = NULL;
        return;
    }
    records_meet_thread();
    loan->caller.depth = 0;
    if (taking_stacks && few_lent && recording)
        take_stack(&loan->caller, most_records);
    *size = wanted;
    lent++;
    requests++;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer,
                        __attribute__((unused)) size_t size, size_t valid_bytes)
{
    Loan *loan = buffer && getpid() == process ? change_loan(buffer, buffer) : NULL;
    if (!loan)
        return;
    if (ring->state <= TRACE_PAUSED)
        records_forward(ring, buffer, valid_bytes, &loan->caller);
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_OK)
        ring->dropped += dropped;
    bytes_since_resize += valid_bytes;
    loan->buffer = NULL;
    free(buffer);
    lent--;
}

CuptiResult buffers_register(TraceRing *shared)
{
    ring = shared;
    process = getpid();
    for (Loan *loan = loans; lent > 0 && loan < loans + MOST_LENT; loan++)
        loan->buffer = NULL;
    lent = 0;
    return cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
}

void buffers_take_stacks(bool wanted)
{
    /* Its first use loads the unwinder, which should not happen within a launch. */
    taking_stacks = wanted && backtrace(&(void *){0}, 1) > 0;
}

void buffers_resize(double seconds)
{
    size_t used = atomic_exchange(&bytes_since_resize, 0), size = SMALLEST_BUFFER;
    while (size < LARGEST_BUFFER && size * 4 <= used)
        size *= 2;
    buffer_bytes = size;
    records_per_stack = 1 + (long)((double)used / RECORD_BYTES / (seconds * STACKS_PER_SECOND));
}

void buffers_shrink(void)
{
    buffer_bytes = SMALLEST_BUFFER;
}

unsigned long buffers_requests(void)
{
    return requests;
}
