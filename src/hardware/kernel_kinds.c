#include "hardware/kernel_kinds.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *patterns, *class, *trait;
} kinds[] = {
#define KERNEL(patterns, class, trait) {patterns, class, trait},
#include "hardware/kernel_kinds.def"
#undef KERNEL
};

/* These decide wherever they stand. The three letters after nvjet are types too. */
static const struct {
    const char *patterns, *type;
} stated_types[] = {
    {"float64|complex128|[dz]884gemm|dgemm|dgemv|zgemm|_f64", NUMBERS_FP64},
    {"e4m3|e5m2|nvjet*_qq", NUMBERS_FP8},
    {"_i8i8|_s8_|i16832gemm|i8816gemm", NUMBERS_INT8},
    {"tf32|tensorop_s1688gemm_[0-9]|nvjet*_sss", NUMBERS_TF32},
    {"nvjet*_ts?_|_bf16", NUMBERS_BF16},
    {"nvjet*_hs?_|_fp16|h884|h1688|h16816|hgemm|_f16f16|tensorop_f16", NUMBERS_FP16},
    {"sgemm|scudnn|_f32f32|cutlass?_f32", NUMBERS_FP32},
};

/* Of these the first in the name counts, as later ones are those of sums and scalars. */
static const struct {
    const char *word, *type;
} named_types[] = {
    {"double", NUMBERS_FP64}, {"BFloat16", NUMBERS_BF16}, {"bfloat16", NUMBERS_BF16},
    {"Half", NUMBERS_FP16},   {"__half", NUMBERS_FP16},   {"float16", NUMBERS_FP16},
    {"Float8_", NUMBERS_FP8}, {"float", NUMBERS_FP32},
};

/* As a type, and not as in "double_buffered". */
static const char *find_type(const char *name, const char *word)
{
    const char *at = strstr(name, word);
    while (at && text_equal(word, "double") &&
           (isalpha((unsigned char)at[strlen(word)]) || at[strlen(word)] == '_'))
        at = strstr(at + 1, word);
    return at;
}

static const char *type_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stated_types); i++)
        if (text_has_pattern(name, stated_types[i].patterns))
            return stated_types[i].type;
    const char *first = NULL, *type = NULL;
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        const char *at = find_type(name, named_types[i].word);
        if (at && (!first || at < first)) {
            first = at;
            type = named_types[i].type;
        }
    }
    return type;
}

KernelKind kernel_kind(const char *name)
{
    KernelKind kind = {.class = CLASS_OTHER, .type = type_of(name)};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_has_pattern(name, kinds[i].patterns)) {
            kind.class = kinds[i].class;
            kind.trait = kinds[i].trait;
            break;
        }
    /* A job's own kernel may be a backward Euler step. */
    bool of_library = !text_equal(kind.class, CLASS_OTHER) || text_contains(name, "at::native::");
    kind.trains = text_equal(kind.trait, TRAIT_OPTIMIZER) ||
                  (of_library && text_has_pattern(name, "backward|bprop|dgrad|wgrad|_bwd"));
    return kind;
}
