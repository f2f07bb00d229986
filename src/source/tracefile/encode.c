/* gzip looks back only 32 KiB. So long names and stacks are written once and then given by number,
 * and what changes from one event to the next stands together at the end of its line. */
#include "source/tracefile/encode.h"

#include "model/json.h"
#include "source/timeline/names.h"
#include "source/tracefile/disguise.h"
#include "source/tracefile/own_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHORT_NAME_BYTES 48
#define MOST_SHOWN_FRAMES 16

/* Something that was written once, and how a slice that stands for it is named, in quotes. */
typedef struct {
    size_t number;
    char *label;
} Defined;

typedef struct {
    int pid, gpu;
    int64_t id; /* a stream, or a thread */
    int64_t is_stream;
} TrackKey;

typedef struct {
    size_t number;
    int pid;
    /* The job's own frames that are open around its samples, the outermost first. */
    struct {
        const Defined *frame;
        int64_t start;
    } open[MOST_SHOWN_FRAMES];
    size_t depth;
    int64_t end;
} Track;

struct Encoder {
    Text *out;
    bool anonymize;
    Disguise disguise;
    Strings gpu_keys;
    Map processes, tracks, symbols, calls, frames, stacks;
};

static char *quoted(const char *text)
{
    json_auto_t *value = value_of_text(text ?: "");
    return alloc_checked(json_dumps(value, JSON_ENCODE_ANY));
}

static void add_text(Encoder *encoder, const char *key, const char *text)
{
    AUTO_FREE char *value = quoted(text);
    text_add(encoder->out, "\"%s\":%s", key, value);
}

static void add_time(Encoder *encoder, const char *key, int64_t nanoseconds)
{
    uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    text_add(encoder->out, "\"%s\":%s%" PRIu64 ".%03u", key, nanoseconds < 0 ? "-" : "",
             size / 1000, (unsigned)(size % 1000));
}

static void add_flag(Encoder *encoder, const char *key, bool raised)
{
    if (raised)
        text_add(encoder->out, "\"%s\":true,", key);
}

static void add_number(Encoder *encoder, const char *key, int64_t number, int64_t unknown)
{
    if (number != unknown)
        text_add(encoder->out, "\"%s\":%" PRId64 ",", key, number);
}

static void begin_definition(Encoder *encoder, const char *name, int pid, size_t tid)
{
    text_add(encoder->out, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%zu,\"args\":{",
             name, pid, tid);
}

static void begin_slice(Encoder *encoder, const char *category, const char *label, int pid,
                        int64_t tid)
{
    text_add(encoder->out,
             ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRId64
             ",\"cat\":\"%s\",\"name\":%s,\"args\":{",
             pid, tid, category, label);
}

static void end_slice(Encoder *encoder, int64_t start, int64_t end)
{
    text_add_bytes(encoder->out, "},", 2);
    add_time(encoder, "ts", start);
    text_add_bytes(encoder->out, ",", 1);
    add_time(encoder, "dur", end - start);
    text_add_bytes(encoder->out, "}", 1);
}

static void name_process(Encoder *encoder, int pid)
{
    if (map_find(&encoder->processes, &pid, sizeof pid))
        return;
    map_at(&encoder->processes, &pid, sizeof pid, 0);
    begin_definition(encoder, "process_name", pid, 0);
    text_add(encoder->out, "\"name\":\"Job\"}}");
}

static Track *track_of(Encoder *encoder, TrackKey key)
{
    Track *track = map_at(&encoder->tracks, &key, sizeof key, sizeof *track);
    if (track->number)
        return track;
    track->number = OWN_FIRST_TRACK + map_count(&encoder->tracks) - 1;
    track->pid = key.pid;
    name_process(encoder, key.pid);
    begin_definition(encoder, "thread_name", key.pid, track->number);
    if (key.is_stream)
        text_add(encoder->out,
                 "\"name\":\"GPU %d stream %" PRId64 "\",\"device\":%d,\"stream\":%" PRId64 "}}",
                 key.gpu, key.id, key.gpu, key.id);
    else
        text_add(encoder->out, "\"name\":\"Stacks of thread %" PRId64 "\",\"thread\":%" PRId64 "}}",
                 key.id, key.id);
    return track;
}

static void name_thread(Encoder *encoder, int pid, int tid)
{
    int key[] = {pid, tid};
    if (map_find(&encoder->processes, key, sizeof key))
        return;
    map_at(&encoder->processes, key, sizeof key, 0);
    name_process(encoder, pid);
    begin_definition(encoder, "thread_name", pid, (unsigned)tid);
    text_add(encoder->out, "\"name\":\"GPU calls of thread\"}}");
}

/* It has no label yet if it is new. */
static Defined *defined(Map *map, const void *key, size_t key_size)
{
    Defined *entry = map_at(map, key, key_size, sizeof *entry);
    if (!entry->label)
        entry->number = map_count(map) - 1;
    return entry;
}

static const Defined *define_symbol(Encoder *encoder, const char *name)
{
    Defined *symbol = defined(&encoder->symbols, &name, sizeof name);
    if (symbol->label)
        return symbol;
    size_t end = strcspn(name, "<"), start = end;
    while (start > 0 && name[start - 1] != ':')
        start--;
    AUTO_FREE char *brief =
        text_format("%.*s", end - start < SHORT_NAME_BYTES ? (int)(end - start) : SHORT_NAME_BYTES,
                    name + start);
    symbol->label = quoted(brief);
    begin_definition(encoder, "symbol", 0, 0);
    add_text(encoder, "name", name);
    text_add(encoder->out, "}}");
    return symbol;
}

static const Defined *define_frame(Encoder *encoder, const Frame *frame)
{
    Defined *entry = defined(&encoder->frames, frame, sizeof *frame);
    if (entry->label)
        return entry;
    Disguise *disguise = encoder->anonymize ? &encoder->disguise : NULL;
    AUTO_FREE char *file = disguise ? disguise_file(disguise, frame) : text_copy(frame->file);
    AUTO_FREE char *function =
        disguise ? disguise_function(disguise, frame) : text_copy(frame->function);
    AUTO_FREE char *label = frame->library || !frame->line
                                ? text_format("%.*s", SHORT_NAME_BYTES, function)
                                : text_format("%s:%d %s", basename(file), frame->line, function);
    entry->label = quoted(label);
    begin_definition(encoder, "frame", 0, 0);
    add_flag(encoder, "library", frame->library);
    text_add(encoder->out, "\"kind\":\"%s\",", frame_words[frame->kind]);
    add_text(encoder, "file", file);
    text_add(encoder->out, ",\"line\":%d,", frame->line);
    add_text(encoder, "name", function);
    text_add(encoder->out, "}}");
    return entry;
}

static const Defined *define_stack(Encoder *encoder, const Stack *stack)
{
    Defined *entry = defined(&encoder->stacks, &stack->id, sizeof stack->id);
    if (entry->label)
        return entry;
    AUTO_TEXT Text numbers = {0};
    for (size_t i = 0; i < stack->depth; i++)
        text_add(&numbers, "%s%zu", i ? "," : "", define_frame(encoder, &stack->frames[i])->number);
    entry->label = text_copy(define_frame(encoder, stack->frames)->label);
    begin_definition(encoder, "stack", 0, 0);
    text_add(encoder->out, "\"frames\":[%s]}}", text_view(&numbers));
    return entry;
}

static void encode_operation(Encoder *encoder, const GpuOperation *operation)
{
    const Track *track =
        track_of(encoder, (TrackKey){operation->pid, operation->gpu, operation->stream, true});
    const Defined *symbol = operation->name ? define_symbol(encoder, operation->name) : NULL;
    const char *kind = operation_words[operation->kind];
    AUTO_FREE char *plain = symbol ? NULL : text_format("\"%s\"", kind);
    begin_slice(encoder, kind, symbol ? symbol->label : plain, operation->pid,
                (int64_t)track->number);
    add_number(encoder, "symbol", symbol ? (int64_t)symbol->number : -1, -1);
    add_number(encoder, "registers", operation->registers, -1);
    add_number(encoder, "shared", operation->shared_bytes, -1);
    add_number(encoder, "threads", operation->threads, 0);
    add_flag(encoder, "pageable", operation->pageable);
    add_flag(encoder, "in_graph", operation->in_graph);
    text_add(encoder->out, "\"%s\":%" PRIu64 ",\"correlation\":%" PRIu64,
             operation->kind == OPERATION_KERNEL ? "blocks" : "bytes", operation->size,
             operation->correlation);
    end_slice(encoder, operation->start, operation->end);
}

static void encode_call(Encoder *encoder, const HostCall *call)
{
    name_thread(encoder, call->pid, call->tid);
    Defined *name = defined(&encoder->calls, &call->name, sizeof call->name);
    name->label = name->label ?: quoted(call->name);
    int64_t stack = call->stack ? (int64_t)define_stack(encoder, call->stack)->number : -1;
    begin_slice(encoder, call_words[call->kind], name->label, call->pid, call->tid);
    add_number(encoder, "stack", stack, -1);
    add_flag(encoder, "failed", call->failed);
    text_add(encoder->out, "\"correlation\":%" PRIu64, call->correlation);
    end_slice(encoder, call->start, call->end);
}

static void close_frames(Encoder *encoder, Track *track, size_t depth)
{
    /* Outermost first, which is how a viewer nests slices that start and end together. */
    for (size_t i = depth; i < track->depth; i++) {
        begin_slice(encoder, "code", track->open[i].frame->label, track->pid,
                    (int64_t)track->number);
        end_slice(encoder, track->open[i].start, track->end);
    }
    track->depth = depth;
}

/* These slices are only for the viewer. */
static void show_own_frames(Encoder *encoder, Track *track, const StackSample *sample)
{
    if (sample->start != track->end)
        close_frames(encoder, track, 0);
    size_t depth = 0;
    for (size_t i = sample->stack ? sample->stack->depth : 0; i-- > 1;) {
        if (sample->stack->frames[i].library || depth == MOST_SHOWN_FRAMES)
            continue;
        const Defined *frame = define_frame(encoder, &sample->stack->frames[i]);
        if (depth == track->depth || track->open[depth].frame != frame) {
            close_frames(encoder, track, depth);
            track->open[depth].frame = frame;
            track->open[track->depth++].start = sample->start;
        }
        depth++;
    }
    close_frames(encoder, track, depth);
    track->end = sample->end;
}

static void encode_sample(Encoder *encoder, const StackSample *sample)
{
    Track *track = track_of(encoder, (TrackKey){.pid = sample->pid, .id = sample->tid});
    const Defined *stack = sample->stack ? define_stack(encoder, sample->stack) : NULL;
    show_own_frames(encoder, track, sample);
    begin_slice(encoder, "sample", stack ? stack->label : "\"(no stack)\"", sample->pid,
                (int64_t)track->number);
    add_number(encoder, "stack", stack ? (int64_t)stack->number : -1, -1);
    add_flag(encoder, "collecting", sample->collecting);
    add_flag(encoder, "exact", sample->exact);
    text_add(encoder->out, "\"state\":\"%s\",", state_words[sample->state]);
    add_time(encoder, "at", sample->at - sample->start);
    end_slice(encoder, sample->start, sample->end);
}

static void begin_moment(Encoder *encoder, char phase, const char *name, int pid, int64_t at)
{
    name_process(encoder, pid);
    text_add(encoder->out, ",\n{\"ph\":\"%c\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,", phase, name,
             pid, pid);
    add_time(encoder, "ts", at);
}

void encode_event(Encoder *encoder, const TimelineEvent *event)
{
    switch (event->kind) {
    case TIMELINE_OPERATION:
        encode_operation(encoder, &event->operation);
        break;
    case TIMELINE_CALL:
        encode_call(encoder, &event->call);
        break;
    case TIMELINE_SAMPLE:
        encode_sample(encoder, &event->sample);
        break;
    case TIMELINE_MARK:
        begin_moment(encoder, 'i', mark_words[event->mark.kind], event->mark.pid, event->mark.at);
        text_add(encoder->out, ",\"s\":\"p\"}");
        break;
    }
}

void encode_gpu(Encoder *encoder, const char *key, const char *name)
{
    AUTO_FREE char *shown =
        encoder->anonymize ? disguise_gpu_key(key, encoder->gpu_keys.count) : text_copy(key);
    strings_add(&encoder->gpu_keys, key);
    begin_definition(encoder, "gpu", 0, 0);
    add_text(encoder, "key", shown);
    if (name) {
        text_add(encoder->out, ",");
        add_text(encoder, "name", name);
    }
    text_add(encoder->out, "}}");
}

bool encode_end(Encoder *encoder, int64_t started, const Report *report, Error *error)
{
    FOR_EACH_IN_MAP(Track, track, encoder->tracks)
        close_frames(encoder, track, 0);
    AUTO_REPORT Report *anonymous =
        encoder->anonymize ? disguise_report(report, &encoder->gpu_keys) : NULL;
    if (encoder->anonymize && !anonymous)
        return fail(error, "The trace's report could not be anonymized.");
    json_auto_t *json = report_to_json(anonymous ?: report);
    AUTO_FREE char *text = alloc_checked(json_dumps(json, JSON_COMPACT));
    text_add(encoder->out,
             "\n],\n\"" OWN_STARTED_MEMBER "\":%" PRId64 ",\n\"" OWN_REPORT_MEMBER "\":%s}\n",
             started, text);
    return true;
}

Encoder *encoder_new(Text *out, bool anonymize)
{
    Encoder *encoder = alloc_zeroed(1, sizeof *encoder);
    *encoder = (Encoder){.out = out, .anonymize = anonymize};
    /* With one event here, every other follows a comma. */
    text_add(out,
             "{\"" OWN_FORMAT_MEMBER "\":%d,\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
             "{\"ph\":\"M\",\"name\":\"recorder\",\"pid\":0,\"tid\":0,"
             "\"args\":{\"name\":\"gpuwhy " GPUWHY_VERSION "\"}}",
             OWN_FORMAT);
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    Map *labelled[] = {&encoder->symbols, &encoder->calls, &encoder->frames, &encoder->stacks};
    for (size_t i = 0; i < COUNT_OF(labelled); i++) {
        FOR_EACH_IN_MAP(Defined, entry, *labelled[i])
            free(entry->label);
        map_clear(labelled[i]);
    }
    map_clear(&encoder->processes);
    map_clear(&encoder->tracks);
    disguise_clear(&encoder->disguise);
    strings_clear(&encoder->gpu_keys);
    free(encoder);
}
