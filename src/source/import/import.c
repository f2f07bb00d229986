#include "source/import/import.h"

#include "base/file.h"
#include "source/import/equivalents.h"
#include "source/import/merge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

    ParsedInputs parsed = parsed_inputs_new();
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++)
        sound = paste_read(sorted[i], &parsed, error);

    Report *report = NULL;
    if (sound && parsed.reports.count == 1 && parsed.outputs.count == 0)
        report = parsed.reports.items[--parsed.reports.count].report;
    else if (sound)
        report = merge_inputs(&parsed, error);
    parsed_inputs_clear(&parsed);
    if (report)
        add_equivalent_figures(report);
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
