#include "diagnose/merge.h"

#include "model/facts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Stands for a figure in a sentence's shape. Sentences hold no control characters. */
#define HOLE '\1'

/* A number counts as measured by the unit after it, so "x8", "Xid 79" and "GPU 3" never blend. */
static const char *const units[] = {"%", " GB/s", " TFLOP/s", " MHz", " us", " ms", " C", " times"};

/* The length of the measured figure that starts at `at`, or 0. */
static size_t figure_length(const char *text, const char *at)
{
    if (!isdigit((unsigned char)*at) || (at > text && !strchr(" (", at[-1])))
        return 0;
    size_t length = strspn(at, "0123456789,.");
    for (size_t i = 0; i < COUNT_OF(units) && length < sizeof(ShortText); i++)
        if (text_starts_with(at + length, units[i]) &&
            !isalnum((unsigned char)at[length + strlen(units[i])]))
            return length;
    return 0;
}

static void add_shape(Text *shape, const char *text)
{
    for (const char *at = text; at && *at;) {
        size_t length = figure_length(text, at);
        text_add_bytes(shape, length ? &(char){HOLE} : at, 1);
        at += length ? length : 1;
    }
}

static double figure_value(const char *figure, size_t length)
{
    ShortText digits = {""};
    for (size_t i = 0, kept = 0; i < length; i++)
        if (figure[i] != ',')
            digits.text[kept++] = figure[i];
    return strtod(digits.text, NULL);
}

typedef LIST(const char *) Sentences;

/* One sentence for several of the same shape. */
static char *blend(const Sentences *sentences)
{
    AUTO_FREE size_t *offsets = alloc_zeroed(sentences->count, sizeof *offsets);
    const char *first = sentences->items[0];
    Text text = {0};
    while (first[offsets[0]]) {
        if (!figure_length(first, first + offsets[0])) {
            text_add_bytes(&text, first + offsets[0], 1);
            for (size_t i = 0; i < sentences->count; i++)
                offsets[i]++;
            continue;
        }
        struct {
            const char *start;
            int length;
            double value;
        } low = {.start = ""}, high = low, figure;
        for (size_t i = 0; i < sentences->count; i++) {
            figure.start = sentences->items[i] + offsets[i];
            figure.length = (int)figure_length(sentences->items[i], figure.start);
            figure.value = figure_value(figure.start, figure.length);
            low = i == 0 || figure.value < low.value ? figure : low;
            high = i == 0 || figure.value > high.value ? figure : high;
            offsets[i] += figure.length;
        }
        text_add(&text, "%.*s", low.length, low.start);
        if (high.value > low.value)
            text_add(&text, "-%.*s", high.length, high.start);
    }
    return text_take(&text);
}

/* The position that `key` was first given; `next` if it is new. */
static size_t position_of(json_t *positions, const char *key, size_t next)
{
    const json_t *position = json_object_get(positions, key);
    if (position)
        return (size_t)json_integer_value(position);
    json_object_set_new_nocheck(positions, key, json_integer((json_int_t)next));
    return next;
}

typedef LIST(Finding *) Findings;

typedef struct {
    Sentences sentences;
    Indices devices;
} Remark;

static Strings blend_evidence(const Findings *like, size_t device_count)
{
    LIST(Remark) remarks = {0};
    json_t *positions = json_object();
    FOR_EACH(finding, *like)
        FOR_EACH(sentence, finding->evidence) {
            AUTO_TEXT Text shape = {0};
            add_shape(&shape, sentence);
            size_t position = position_of(positions, text_view(&shape), remarks.count);
            if (position >= remarks.count)
                LIST_ADD(remarks, (Remark){0});
            LIST_ADD(remarks.items[position].sentences, sentence);
            indices_add_once(&remarks.items[position].devices, finding->devices.items[0]);
        }
    json_decref(positions);

    Strings evidence = {0};
    FOR_EACH(remark, remarks) {
        AUTO_FREE char *sentence = blend(&remark.sentences);
        AUTO_FREE char *whose = indices_describe(&remark.devices);
        LIST_ADD(evidence, remark.devices.count == device_count
                               ? text_copy(sentence)
                               : text_format("%s: %s", whose, sentence));
        free(remark.sentences.items);
        indices_clear(&remark.devices);
    }
    free(remarks.items);
    return evidence;
}

static void replace(char **field, Sentences *sentences)
{
    if (sentences->count > 0) {
        char *blended = blend(sentences);
        free(*field);
        *field = blended;
    }
    free(sentences->items);
}

/* Leaves the result in the first, and frees the others. */
static void merge_like(const Findings *like)
{
    Finding *first = like->items[0];
    Sentences summaries = {0}, fixes = {0};
    Indices devices = {0};
    FOR_EACH(finding, *like) {
        LIST_ADD(summaries, finding->summary);
        if (finding->fix)
            LIST_ADD(fixes, finding->fix);
        indices_add_once(&devices, finding->devices.items[0]);
        first->explains = fmin(first->explains, finding->explains);
        first->gain_seconds = fmax(first->gain_seconds, finding->gain_seconds);
    }
    Strings evidence = blend_evidence(like, devices.count);
    replace(&first->summary, &summaries);
    replace(&first->fix, &fixes);
    strings_clear(&first->evidence);
    first->evidence = evidence;
    indices_sort(&devices);
    indices_clear(&first->devices);
    first->devices = devices;
    for (size_t i = 1; i < like->count; i++)
        finding_free(like->items[i]);
}

static char *likeness_of(const Finding *finding)
{
    Text key = {0};
    text_add(&key, "%s\n%d%d\n", finding_cause_id(finding), finding->severity, finding->ignored);
    FOR_EACH(cause, finding->caused_by)
        text_add(&key, "%s\n", cause_catalog[cause].id);
    add_shape(&key, finding->summary);
    text_add(&key, "\n");
    add_shape(&key, finding->fix);
    return text_take(&key);
}

void findings_merge(Diagnosis *diagnosis)
{
    LIST(Findings) groups = {0};
    json_t *positions = json_object();
    FOR_EACH(finding, diagnosis->findings) {
        size_t position = groups.count;
        if (finding->devices.count == 1 && finding->hosts.count == 0) {
            AUTO_FREE char *key = likeness_of(finding);
            position = position_of(positions, key, groups.count);
        }
        if (position >= groups.count)
            LIST_ADD(groups, (Findings){0});
        LIST_ADD(groups.items[position], finding);
    }
    json_decref(positions);

    diagnosis->findings.count = 0;
    FOR_EACH(like, groups) {
        if (like.count > 1)
            merge_like(&like);
        diagnosis->findings.items[diagnosis->findings.count++] = like.items[0];
        free(like.items);
    }
    free(groups.items);
}
