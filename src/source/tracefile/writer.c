#include "source/tracefile/writer.h"

#include "base/file.h"
#include "source/tracefile/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* Closing waits for two batches at most. */
#define BATCH_EVENTS 8192
#define WAKE_AT_EVENTS 512
#define WRITE_BYTES 65536
/* A disk that takes nothing for this long loses the trace, so that the recording goes on. */
#define PATIENCE_SECONDS 3

typedef struct {
    const char *key, *name;
} ListedGpu;

typedef struct {
    TimelineEvent events[BATCH_EVENTS];
    size_t count;
    LIST(ListedGpu) gpus; /* those that are new */
} EventBatch;

struct TraceWriter {
    Timeline *timeline;
    int gpus_listed;

    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    EventBatch batches[2], *filling;
    bool running, closing;
    pthread_t thread;
    Error queue_error;

    /* These are the thread's while it runs. */
    FileDraft draft;
    gzFile file;
    Encoder *encoder;
    Text text;
    Error write_error;
};

static void cannot_write(const TraceWriter *writer, int cause, Error *error)
{
    fail(error, "Cannot write %s: %s.", writer->draft.path, strerror(cause));
}

static void write_text(TraceWriter *writer)
{
    if (!failed(&writer->write_error) && writer->text.length > 0 &&
        gzfwrite(writer->text.data, writer->text.length, 1, writer->file) != 1)
        cannot_write(writer, errno, &writer->write_error);
    writer->text.length = 0;
}

static void write_batch(TraceWriter *writer, EventBatch *batch)
{
    FOR_EACH(gpu, batch->gpus)
        encode_gpu(writer->encoder, gpu.key, gpu.name);
    for (size_t i = 0; i < batch->count && !failed(&writer->write_error); i++) {
        encode_event(writer->encoder, &batch->events[i]);
        if (writer->text.length >= WRITE_BYTES)
            write_text(writer);
    }
    batch->count = batch->gpus.count = 0;
}

static void *write_batches(void *argument)
{
    TraceWriter *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (!writer->closing) {
        EventBatch *batch = writer->filling;
        if (batch->count < WAKE_AT_EVENTS) {
            pthread_cond_wait(&writer->filled, &writer->lock);
            continue;
        }
        writer->filling = &writer->batches[batch == writer->batches];
        pthread_cond_signal(&writer->emptied);
        pthread_mutex_unlock(&writer->lock);
        write_batch(writer, batch);
        pthread_mutex_lock(&writer->lock);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

/* It takes no signal: those for the job are relayed elsewhere, and a broken pipe is an error. */
static void start_thread(TraceWriter *writer)
{
    sigset_t all, before;
    sigfillset(&all);
    int cause = pthread_sigmask(SIG_SETMASK, &all, &before);
    if (cause == 0) {
        cause = pthread_create(&writer->thread, NULL, write_batches, writer);
        writer->running = cause == 0;
        cause = pthread_sigmask(SIG_SETMASK, &before, NULL) ?: cause;
    }
    if (cause != 0)
        cannot_write(writer, cause, &writer->queue_error);
}

static void wait_for_room(TraceWriter *writer)
{
    struct timespec deadline;
    int cause = clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    while (cause == 0 && writer->filling->count == BATCH_EVENTS)
        cause = pthread_cond_timedwait(&writer->emptied, &writer->lock, &deadline);
    if (writer->filling->count == BATCH_EVENTS)
        fail(&writer->queue_error, "Cannot write %s: it took nothing for %d seconds.",
             writer->draft.path, PATIENCE_SECONDS);
}

static void list_new_gpus(TraceWriter *writer)
{
    for (ListedGpu gpu; timeline_gpu_at(writer->timeline, writer->gpus_listed, &gpu.key, &gpu.name);
         writer->gpus_listed++)
        LIST_ADD(writer->filling->gpus, gpu);
}

static void queue_event(void *context, const TimelineEvent *event)
{
    TraceWriter *writer = context;
    pthread_mutex_lock(&writer->lock);
    if (!failed(&writer->queue_error) && !writer->running)
        start_thread(writer);
    if (!failed(&writer->queue_error) && writer->filling->count == BATCH_EVENTS)
        wait_for_room(writer);
    if (!failed(&writer->queue_error)) {
        if (event->kind == TIMELINE_OPERATION && event->operation.gpu >= writer->gpus_listed)
            list_new_gpus(writer);
        writer->filling->events[writer->filling->count++] = *event;
        if (writer->filling->count == WAKE_AT_EVENTS)
            pthread_cond_signal(&writer->filled);
    }
    pthread_mutex_unlock(&writer->lock);
}

static int init_on_steady_clock(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    return pthread_condattr_init(&attributes)
               ?: pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
                      ?: pthread_cond_init(condition, &attributes);
}

TraceWriter *trace_writer_open(const char *path, Timeline *timeline, bool anonymize, Error *error)
{
    FileDraft draft;
    if (!file_draft_open(&draft, path, error))
        return NULL;
    TraceWriter *writer = alloc_zeroed(1, sizeof *writer);
    writer->timeline = timeline;
    writer->draft = draft;
    writer->filling = writer->batches;
    writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    writer->filled = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    int cause = init_on_steady_clock(&writer->emptied);
    /* zlib closes the descriptor that it is given. */
    int copy = cause ? -1 : fcntl(draft.descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0) {
        cannot_write(writer, cause ?: errno, error);
        file_draft_close(&writer->draft, false, error);
        free(writer);
        return NULL;
    }
    writer->file = alloc_checked(gzdopen(copy, fnmatch("*.gz", path, 0) == 0 ? "wb1" : "wbT"));
    writer->encoder = encoder_new(&writer->text, anonymize);
    timeline_listen(timeline, queue_event, writer);
    return writer;
}

static void stop_thread(TraceWriter *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_cond_signal(&writer->filled);
    pthread_mutex_unlock(&writer->lock);
    if (writer->running)
        pthread_join(writer->thread, NULL);
}

bool trace_writer_close(TraceWriter *writer, int64_t started, const Report *report, Error *error)
{
    if (!writer)
        return true;
    timeline_listen(writer->timeline, NULL, NULL);
    stop_thread(writer);
    Error *outcome = &writer->write_error;
    if (failed(&writer->queue_error))
        fail(outcome, "%s", writer->queue_error.message);
    if (report) {
        list_new_gpus(writer);
        write_batch(writer, writer->filling);
        encode_end(writer->encoder, started, report, outcome);
        write_text(writer);
    }
    if (gzclose(writer->file) != Z_OK)
        cannot_write(writer, errno, outcome);
    file_draft_close(&writer->draft, report && !failed(outcome), outcome);
    bool done = !report || !failed(outcome) || fail(error, "%s", outcome->message);
    encoder_free(writer->encoder);
    text_clear(&writer->text);
    free(writer->batches[0].gpus.items);
    free(writer->batches[1].gpus.items);
    free(writer);
    return done;
}
