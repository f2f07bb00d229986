#include "source/import/import.h"

#include "base/file.h"
#include "source/import/merge.h"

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
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++)
        sound = paste_read(sorted[i], &parsed, error);

    Report *report = NULL;
    if (sound && parsed.reports.count == 1 && parsed.outputs.count == 0)
        report = parsed.reports.items[--parsed.reports.count].report;
    else if (sound)
        report = merge_inputs(&parsed, error);
    parsed_inputs_clear(&parsed);
    for (size_t row = 0; report && row < COUNT_OF(equivalents); row++)
        add_equivalents(report, row);
    return report;
}

Report *import_files(char *const *paths, size_t count, Error *error)
{
    AUTO_FREE Input *inputs = alloc_zeroed(count, sizeof *inputs);
    AUTO_FREE Text *contents = alloc_zeroed(count, sizeof *contents);
    bool readable = true;
    for (size_t i = 0; i < count && readable; i++) {
        struct stat status;
        readable =
            stat(paths[i], &status) == 0 && S_ISDIR(status.st_mode) && !text_equal(paths[i], "-")
                ? paste_refuse(paths[i],
                               "is a folder; name the files in it, or use `gpuwhy compare`", error)
                : file_read(paths[i], &contents[i], error);
        inputs[i] = (Input){text_equal(paths[i], "-") ? "standard input" : paths[i],
                            text_view(&contents[i]), contents[i].length};
    }
    Report *report = readable ? import_inputs(inputs, count, error) : NULL;
    for (size_t i = 0; i < count; i++)
        text_clear(&contents[i]);
    return report;
}

Report *import_file(const char *path, Error *error)
{
    AUTO_FREE char *copy = text_copy(path);
    return import_files(&copy, 1, error);
}
