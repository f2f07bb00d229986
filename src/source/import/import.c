#include "source/import/import.h"

#include "base/file.h"
#include "source/import/merge.h"
#include "source/tracefile/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* gpuwhy's own figures, worked out from those that nvbandwidth gives in another form. They are
 * added to the whole report, so a saved one gains them too. */
static const struct {
    FigureId figure;
    FigureId part, other_part; /* which add up to it; the second may be none */
    bool any_engine;           /* only a kernel can measure it, so the engine tells nothing apart */
} equivalents[] = {
    /* Each direction is timed while a longer copy runs the other way. */
    {FIGURE_HOST_BOTH, FIGURE_HOST_DUPLEX_TO_DEVICE, FIGURE_HOST_DUPLEX_FROM_DEVICE, false},
    /* Both chase pointers through pinned host memory. */
    {FIGURE_LATENCY_HOST, FIGURE_HOST_LATENCY, FIGURE_NONE, true},
};

static char *key_of(int device, const json_t *params)
{
    AUTO_FREE char *text = alloc_checked(json_dumps(params, JSON_SORT_KEYS));
    return text_format("%d %s", device, text);
}

/* {GPU and params: value} for each measurement of this figure. */
static json_t *values_of(const Report *report, FigureId id)
{
    json_t *values = json_object();
    FOR_EACH(measurement, report->measurements)
        if (id && measurement->figure == id && measurement->devices.count == 1) {
            AUTO_FREE char *key = key_of(measurement->devices.items[0], measurement->params);
            member_set_number(values, key, measurement->value);
        }
    return values;
}

static void add_equivalents(Report *report, size_t row)
{
    json_auto_t *present = values_of(report, equivalents[row].figure);
    json_auto_t *others = values_of(report, equivalents[row].other_part);
    FOR_EACH(part, report->measurements) {
        if (part->figure != equivalents[row].part || part->devices.count != 1)
            continue;
        json_auto_t *params = json_deep_copy(part->params);
        if (equivalents[row].any_engine)
            json_object_del(params, "engine");
        AUTO_FREE char *key = key_of(part->devices.items[0], params);
        double value = part->value + (equivalents[row].other_part ? member_number(others, key) : 0);
        if (!known(value) || member_known(present, key))
            continue;
        Measurement *own =
            report_measure(report, equivalents[row].figure, part->devices.items[0], value);
        json_object_update(own->params, params);
        json_object_update(own->details, part->details);
        member_set_number(present, key, value);
    }
}

static int compare_inputs(const void *left, const void *right)
{
    const Input *a = *(const Input *const *)left, *b = *(const Input *const *)right;
    int order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return order ?: (a->length > b->length) - (a->length < b->length) ?: strcmp(a->name, b->name);
}

Report *import_inputs(const Input *inputs, size_t count, Error *error)
{
    /* They are read in the order of their content, so that the order given decides nothing. */
    AUTO_FREE const Input **sorted = alloc_zeroed(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &inputs[i];
    qsort(sorted, count, sizeof *sorted, compare_inputs);

    ParsedInputs parsed = {.environment = json_object()};
    bool sound = true, merges = false;
    for (size_t i = 0; i < count; i++) {
        Report *traced = sorted[i]->trace.report;
        if (traced)
            LIST_ADD(parsed.reports, (SavedReport){sorted[i], traced, parsed.reports.count});
        else
            sound = sound && paste_read(sorted[i], &parsed, error);
        /* Another tool's trace is listed among the sources, even on its own. */
        merges |= traced && traced->origin == ORIGIN_PASTE;
    }

    Report *report = NULL;
    if (sound && !merges && parsed.reports.count == 1 && parsed.outputs.count == 0)
        report = parsed.reports.items[--parsed.reports.count].report;
    else if (sound)
        report = merge_inputs(&parsed, error);
    parsed_inputs_clear(&parsed);
    for (size_t row = 0; report && row < COUNT_OF(equivalents); row++)
        add_equivalents(report, row);
    return report;
}

/* `other_trace` names one that was read before, or is NULL. */
static bool read_input(FILE *stream, const char *other_trace, Input *input, Text *content,
                       Error *error)
{
    TraceBytes bytes;
    ReadTrace trace = {0};
    bool sound = trace_bytes_open(&bytes, stream, input->name, error);
    if (sound && trace_is_at(&bytes)) {
        sound = other_trace ? fail(error,
                                   "%s and %s are both traces; explain one at a time, or use "
                                   "`gpuwhy compare`.",
                                   other_trace, input->name)
                            : trace_read(&bytes, &trace, error);
    } else if (sound && bytes.gzipped) {
        sound =
            fail(error, "%s is gzipped, and %s. Only traces are read so; unpack it with gunzip.",
                 input->name, bytes.cut_short ? "cut short" : "is no trace");
    } else if (sound) {
        *content = bytes.head;
        bytes.head = (Text){0};
        sound = file_read_rest(stream, input->name, content, error);
    }
    trace_bytes_clear(&bytes);
    input->bytes = text_view(content);
    input->length = content->length;
    input->trace.report = trace.report;
    input->trace.format = trace.format;
    input->trace.cut_short = trace.cut_short;
    return sound;
}

Report *import_stream(FILE *stream, const char *name, Error *error)
{
    Input input = {.name = name};
    AUTO_TEXT Text content = {0};
    return read_input(stream, NULL, &input, &content, error) ? import_inputs(&input, 1, error)
                                                             : NULL;
}

static FILE *open_input(const char *path, Error *error)
{
    struct stat status;
    if (text_equal(path, "-") || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return file_open(path, error);
    paste_refuse(path, "is a folder; name the files in it, or use `gpuwhy compare`", error);
    return NULL;
}

Report *import_files(char *const *paths, size_t count, Error *error)
{
    AUTO_FREE Input *inputs = alloc_zeroed(count, sizeof *inputs);
    AUTO_FREE Text *contents = alloc_zeroed(count, sizeof *contents);
    const Input *trace = NULL;
    bool readable = true;
    for (size_t i = 0; i < count && readable; i++) {
        inputs[i].name = text_equal(paths[i], "-") ? "standard input" : paths[i];
        FILE *stream = open_input(paths[i], error);
        readable = stream &&
                   read_input(stream, trace ? trace->name : NULL, &inputs[i], &contents[i], error);
        file_close(stream);
        trace = inputs[i].trace.report ? &inputs[i] : trace;
    }
    Report *report = readable ? import_inputs(inputs, count, error) : NULL;
    if (!readable && trace)
        report_free(trace->trace.report);
    for (size_t i = 0; i < count; i++)
        text_clear(&contents[i]);
    return report;
}

Report *import_file(const char *path, Error *error)
{
    AUTO_FREE char *copy = text_copy(path);
    return import_files(&copy, 1, error);
}
