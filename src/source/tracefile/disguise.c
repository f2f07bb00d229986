#include "source/tracefile/disguise.h"

#include "model/anonymize.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define UUID_DIGITS 32

/* A library's path is kept from the last of these on. */
static const char *const public_parts[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                           "/lib64/python3", "/include/c++/"};
/* The rest are cut down to their file's name, unless they are one of these. */
static const struct {
    const char *pattern;
    const char *shown; /* NULL keeps the path */
} path_forms[] = {
    {"*.cudafe1.stub.c", "/file.cudafe1.stub.c"},
    {"*/torchinductor_*/*", "/torchinductor_user/generated.py"},
    {"*/transformers_modules/*", "/transformers_modules/model.py"},
    {"/usr/include/*", NULL},
    {"/usr/lib*", NULL},
    {"/usr/local/cuda*", NULL},
    {"/lib/*", NULL},
    {"/lib64/*", NULL},
};

static char *alias(Map *aliases, const char *kind, const char *name)
{
    size_t *number = map_at(aliases, name, strlen(name), sizeof *number);
    *number = *number ?: map_count(aliases);
    return text_format("%s-%zu", kind, *number);
}

char *disguise_file(Disguise *disguise, const Frame *frame)
{
    const char *path = frame->file;
    if (!frame->library)
        return *path ? alias(&disguise->files, "file", path) : text_copy(path);
    const char *kept = NULL;
    for (size_t i = 0; i < COUNT_OF(public_parts); i++)
        for (const char *part; (part = strstr(kept ? kept + 1 : path, public_parts[i]));)
            kept = part;
    if (kept)
        return text_copy(kept);
    for (size_t i = 0; i < COUNT_OF(path_forms); i++)
        if (fnmatch(path_forms[i].pattern, path, 0) == 0)
            return text_copy(path_forms[i].shown ?: path);
    return text_copy(strrchr(path, '/') ?: path);
}

char *disguise_function(Disguise *disguise, const Frame *frame)
{
    /* These names are the language's, and tell the analysis what the function is for. */
    static const char *const common[] = {"<module>", "<lambda>", "<genexpr>",   "<listcomp>",
                                         "__iter__", "__next__", "__getitem__", ""};
    bool hidden = !frame->library || text_contains(frame->file, ".cudafe1.stub.c");
    for (size_t i = 0; i < COUNT_OF(common); i++)
        hidden = hidden && !text_equal(frame->function, common[i]);
    return hidden ? alias(&disguise->functions, "function", frame->function)
                  : text_copy(frame->function);
}

void disguise_clear(Disguise *disguise)
{
    map_clear(&disguise->files);
    map_clear(&disguise->functions);
}

char *disguise_gpu_key(const char *key, size_t gpu)
{
    int index;
    return text_to_int(key, 0, REPORT_MAX_DEVICES, &index) && strlen(key) < UUID_DIGITS
               ? text_copy(key)
               : text_format("ffffffff%024zx", gpu);
}

/* Of "GPU-0123abcd-..." and its bare digits alike. */
static char *digits_of(const char *uuid)
{
    Text digits = {0};
    for (; uuid && *uuid; uuid++)
        if (isxdigit((unsigned char)*uuid))
            text_add(&digits, "%c", tolower((unsigned char)*uuid));
    return text_take(&digits);
}

Report *disguise_report(const Report *report, const Strings *keys)
{
    Report *anonymous = report_anonymized(report);
    for (size_t gpu = 0; anonymous && gpu < keys->count; gpu++) {
        AUTO_FREE char *key = digits_of(keys->items[gpu]);
        FOR_EACH(device, report->devices) {
            AUTO_FREE char *uuid = digits_of(device->uuid);
            Device *twin = report_device(anonymous, device->index);
            if (twin && !twin->uuid && device->uuid && text_equal(uuid, key))
                twin->uuid = text_format("GPU-ffffffff-0000-0000-0000-%012zx", gpu);
        }
    }
    return anonymous;
}
