#include "source/tracefile/own_reader.h"

#include "model/json.h"
#include "source/tracefile/bounds.h"
#include "source/tracefile/own_format.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int gpu, tid;
    uint32_t stream;
} TrackOwner;

struct OwnReader {
    Timeline *timeline;
    const char *name;
    int64_t earliest;
    /* Each is numbered in the order of its definitions. */
    LIST(int) gpus;
    LIST(TrackOwner) tracks;
    LIST(const char *) symbols;
    LIST(Frame) frames;
    LIST(const Stack *) stacks;
};

#define WORD_AT(words, text) word_at(words, COUNT_OF(words), text)

static int word_at(const char *const *words, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(words[i], text) == 0)
            return (int)i;
    return -1;
}

static const char *kept_text(const OwnReader *reader, const ParsedEvent *event, EventKey key)
{
    const char *text = event_text(event, key);
    return names_text(timeline_names(reader->timeline), text, strlen(text));
}

static int int_of(const ParsedEvent *event, EventKey key)
{
    return (int)event_integer(event, key, INT_MIN, INT_MAX, 0);
}

/* -1 unless it numbers one of `count` things. */
static int64_t number_of(const ParsedEvent *event, EventKey key, size_t count)
{
    return event_integer(event, key, 0, (int64_t)count - 1, -1);
}

static void define_stack(OwnReader *reader, const ParsedEvent *event)
{
    Frame frames[STACK_MOST_FRAMES];
    size_t depth = 0;
    for (const char *at = event_text(event, KEY_FRAMES); *at && depth < COUNT_OF(frames);) {
        char *end;
        size_t number = strtoull(at, &end, 10);
        if (*end != ',' || number >= reader->frames.count)
            break;
        frames[depth++] = reader->frames.items[number];
        at = end + 1;
    }
    LIST_ADD(reader->stacks, names_stack(timeline_names(reader->timeline), frames, depth));
}

static void define_frame(OwnReader *reader, const ParsedEvent *event)
{
    int kind = WORD_AT(frame_words, event_text(event, KEY_KIND));
    LIST_ADD(reader->frames, (Frame){.file = kept_text(reader, event, KEY_FILE),
                                     .function = kept_text(reader, event, KEY_LABEL),
                                     .line = int_of(event, KEY_LINE),
                                     .kind = (uint16_t)(kind < 0 ? FRAME_NATIVE : kind),
                                     .library = event_flag(event, KEY_LIBRARY)});
}

static void define_track(OwnReader *reader, const ParsedEvent *event)
{
    int64_t gpu = number_of(event, KEY_DEVICE, reader->gpus.count);
    LIST_ADD(reader->tracks,
             (TrackOwner){.gpu = gpu < 0 ? -1 : reader->gpus.items[gpu],
                          .tid = int_of(event, KEY_THREAD),
                          .stream = (uint32_t)event_integer(event, KEY_STREAM, 0, UINT32_MAX, 0)});
}

static bool define(OwnReader *reader, const ParsedEvent *event, Error *error)
{
    const char *what = event_text(event, KEY_NAME);
    if (text_equal(what, "frame"))
        define_frame(reader, event);
    else if (text_equal(what, "stack"))
        define_stack(reader, event);
    else if (text_equal(what, "symbol"))
        LIST_ADD(reader->symbols, kept_text(reader, event, KEY_LABEL));
    else if (event_has(event, KEY_STREAM) || event_has(event, KEY_THREAD))
        define_track(reader, event);
    else if (text_equal(what, "gpu"))
        LIST_ADD(reader->gpus,
                 timeline_gpu(reader->timeline, event_text(event, KEY_GPU_KEY),
                              event_has(event, KEY_LABEL) ? event_text(event, KEY_LABEL) : NULL));
    return reader->frames.count + reader->stacks.count + reader->symbols.count +
                   reader->tracks.count + reader->gpus.count <=
               TRACE_MOST_DEFINITIONS ||
           fail(error, "%s defines more names, stacks and tracks than the limit of %s.",
                reader->name, text_figure(TRACE_MOST_DEFINITIONS).text);
}

static const Stack *stack_of(const OwnReader *reader, const ParsedEvent *event)
{
    int64_t number = number_of(event, KEY_STACK, reader->stacks.count);
    return number < 0 ? NULL : reader->stacks.items[number];
}

static bool read_operation(const OwnReader *reader, const ParsedEvent *event,
                           const TrackOwner *track, GpuOperation *operation)
{
    int64_t symbol = number_of(event, KEY_SYMBOL, reader->symbols.count);
    bool kernel = operation->kind == OPERATION_KERNEL;
    operation->name = symbol < 0 ? NULL : reader->symbols.items[symbol];
    operation->correlation = event_count(event, KEY_CORRELATION);
    operation->size = event_count(event, kernel ? KEY_BLOCKS : KEY_BYTES);
    operation->gpu = track->gpu;
    operation->stream = track->stream;
    operation->shared_bytes = (int32_t)event_integer(event, KEY_SHARED, 0, INT32_MAX, -1);
    operation->threads = (int16_t)event_integer(event, KEY_THREADS, 0, INT16_MAX, 0);
    operation->registers = (int16_t)event_integer(event, KEY_REGISTERS, 0, INT16_MAX, -1);
    operation->pageable = event_flag(event, KEY_PAGEABLE);
    operation->in_graph = event_flag(event, KEY_IN_GRAPH);
    return track->gpu >= 0 && (operation->name || !kernel);
}

static bool read_sample(const OwnReader *reader, const ParsedEvent *event, StackSample *sample)
{
    int state = WORD_AT(state_words, event_text(event, KEY_STATE));
    int64_t offset = 0;
    bool timed = event_nanoseconds(event, KEY_AT, &offset);
    sample->at = sample->start + offset;
    sample->stack = stack_of(reader, event);
    sample->state = (uint8_t)(state < 0 ? THREAD_UNKNOWN : state);
    sample->collecting = event_flag(event, KEY_COLLECTING);
    sample->exact = event_flag(event, KEY_EXACT);
    return timed;
}

static bool read_slice(const OwnReader *reader, const ParsedEvent *event, TimelineEvent *read)
{
    int64_t start, end;
    if (!event_span(event, &start, &end))
        return false;
    const char *category = event_text(event, KEY_CATEGORY);
    int pid = int_of(event, KEY_PID), tid = int_of(event, KEY_TID);
    int kind = WORD_AT(call_words, category);
    if (kind >= 0) {
        read->kind = TIMELINE_CALL;
        read->call = (HostCall){.start = start,
                                .end = end,
                                .name = kept_text(reader, event, KEY_NAME),
                                .stack = stack_of(reader, event),
                                .correlation = event_count(event, KEY_CORRELATION),
                                .pid = pid,
                                .tid = tid,
                                .kind = (uint8_t)kind,
                                .failed = event_flag(event, KEY_FAILED)};
        return true;
    }
    if (tid < OWN_FIRST_TRACK || (size_t)(tid - OWN_FIRST_TRACK) >= reader->tracks.count)
        return false;
    const TrackOwner *track = &reader->tracks.items[tid - OWN_FIRST_TRACK];
    if (text_equal(category, "sample")) {
        read->kind = TIMELINE_SAMPLE;
        read->sample = (StackSample){.start = start, .end = end, .pid = pid, .tid = track->tid};
        return read_sample(reader, event, &read->sample);
    }
    kind = WORD_AT(operation_words, category);
    read->kind = TIMELINE_OPERATION;
    read->operation = (GpuOperation){.start = start, .end = end, .pid = pid, .kind = (uint8_t)kind};
    return kind >= 0 && read_operation(reader, event, track, &read->operation);
}

static bool read_moment(const ParsedEvent *event, int64_t at, TimelineEvent *read)
{
    int pid = int_of(event, KEY_PID), kind = WORD_AT(mark_words, event_text(event, KEY_NAME));
    if (kind >= 0)
        *read = (TimelineEvent){TIMELINE_MARK, .mark = {at, pid, (MarkKind)kind}};
    return kind >= 0;
}

bool own_reader_take(OwnReader *reader, const ParsedEvent *event, Error *error)
{
    char phase = *event_text(event, KEY_PHASE);
    if (phase == 'M')
        return define(reader, event, error);
    TimelineEvent read;
    int64_t at;
    /* What a later version adds is passed over. */
    if (event_nanoseconds(event, KEY_START, &at) && at >= 0 &&
        (phase == 'X' ? read_slice(reader, event, &read) : read_moment(event, at, &read))) {
        reader->earliest = at < reader->earliest ? at : reader->earliest;
        timeline_add(reader->timeline, &read);
    }
    return true;
}

Report *own_reader_finish(OwnReader *reader, const json_t *header, int64_t *started, Error *error)
{
    const json_t *start = json_object_get(header, OWN_STARTED_MEMBER);
    *started = json_is_integer(start) && json_integer_value(start) >= 0 ? json_integer_value(start)
               : reader->earliest == INT64_MAX                          ? 0
                                                                        : reader->earliest;
    const json_t *saved = json_object_get(header, OWN_REPORT_MEMBER);
    if (!saved)
        return report_new("run");
    Error cause = {0};
    Report *report = report_from_json(saved, &cause);
    if (!report)
        fail(error, "%s: %s", reader->name, cause.message);
    return report;
}

OwnReader *own_reader_new(Timeline *timeline, const char *name)
{
    OwnReader *reader = alloc_zeroed(1, sizeof *reader);
    *reader = (OwnReader){.timeline = timeline, .name = name, .earliest = INT64_MAX};
    return reader;
}

void own_reader_free(OwnReader *reader)
{
    free(reader->gpus.items);
    free(reader->tracks.items);
    free(reader->symbols.items);
    free(reader->frames.items);
    free(reader->stacks.items);
    free(reader);
}
