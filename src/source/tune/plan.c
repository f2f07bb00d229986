#include "source/tune/plan.h"

#include "model/facts.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_BLOCK 8192
#define SIZE_STEP 32

static bool add_range(TunePlan *plan, char *text)
{
    size_t low = 0, high = 0;
    char *dots = strstr(text, "..");
    if (dots)
        *dots = '\0';
    if (!count_parse(text + strspn(text, " "), LARGEST_BLOCK, &low))
        return false;
    if (!dots) {
        indices_add_once(&plan->sizes, (int)low);
        return true;
    }
    low = (low + SIZE_STEP - 1) / SIZE_STEP * SIZE_STEP;
    if (!count_parse(dots + 2, LARGEST_BLOCK, &high) || low > high)
        return false;
    for (size_t size = low; size <= high; size += SIZE_STEP)
        indices_add_once(&plan->sizes, (int)size);
    return true;
}

bool plan_add_sizes(TunePlan *plan, const char *text, Error *error)
{
    AUTO_STRINGS Strings parts = strings_split(text, ",");
    FOR_EACH(part, parts) {
        if (!add_range(plan, part))
            return fail(error,
                        "--block-sizes takes sizes from 1 to %d, as in 32,64,256, or 128..512 for "
                        "the multiples of %d in a range; not \"%s\".",
                        LARGEST_BLOCK, SIZE_STEP, text);
        if (plan->sizes.count > TUNE_MAX_SIZES)
            return fail(error, "--block-sizes takes at most %d sizes.", TUNE_MAX_SIZES);
    }
    indices_sort(&plan->sizes);
    return true;
}

size_t plan_blocks(const TunePlan *plan, unsigned threads)
{
    return plan->blocks ? plan->blocks : (plan->total_threads + threads - 1) / threads;
}

size_t plan_shared_bytes(const TunePlan *plan, unsigned threads)
{
    size_t bytes = 0;
    FOR_EACH(spec, plan->specs)
        bytes += spec_shared_bytes(&spec, threads);
    return bytes;
}

/* Paths and options are bytes in any encoding, and JSON holds only UTF-8. */
static json_t *pack(const char *text)
{
    json_t *bytes = json_array();
    for (; *text; text++)
        json_array_append_new(bytes, json_integer(*text));
    return bytes;
}

static char *unpack(const json_t *bytes)
{
    char *text = alloc_zeroed(json_array_size(bytes) + 1, 1);
    for (size_t i = 0; i < json_array_size(bytes); i++)
        text[i] = (char)json_integer_value(json_array_get(bytes, i));
    return text;
}

static void pack_all(json_t *json, const char *name, const Strings *strings)
{
    FOR_EACH(text, *strings)
        member_append(json, name, pack(text));
}

static Strings unpack_all(const json_t *json, const char *name)
{
    Strings strings = {0};
    const json_t *list = json_object_get(json, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        LIST_ADD(strings, unpack(json_array_get(list, i)));
    return strings;
}

json_t *plan_to_json(const TunePlan *plan)
{
    json_t *json = json_object();
    member_set(json, "path", pack(plan->path));
    pack_all(json, "kernels", &plan->kernels);
    pack_all(json, "arguments", &plan->arguments);
    pack_all(json, "compiler_options", &plan->compiler_options);
    member_set_number(json, "total_threads", plan->total_threads);
    member_set_number(json, "blocks", plan->blocks);
    member_set_number(json, "tolerance", plan->tolerance);
    return json;
}

bool plan_from_json(const json_t *json, TunePlan *plan, Error *error)
{
    *plan = (TunePlan){
        .path = unpack(json_object_get(json, "path")),
        .kernels = unpack_all(json, "kernels"),
        .arguments = unpack_all(json, "arguments"),
        .compiler_options = unpack_all(json, "compiler_options"),
        .total_threads = (size_t)json_integer_value(json_object_get(json, "total_threads")),
        .blocks = (size_t)json_integer_value(json_object_get(json, "blocks")),
        .tolerance = member_number(json, "tolerance"),
    };
    return specs_parse(&plan->arguments, &plan->specs, error);
}

void plan_clear(TunePlan *plan)
{
    free(plan->path);
    strings_clear(&plan->kernels);
    strings_clear(&plan->arguments);
    strings_clear(&plan->compiler_options);
    free(plan->specs.items);
    indices_clear(&plan->sizes);
    *plan = (TunePlan){0};
}
