#include "source/tune/signature.h"

#include "base/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The list of kernels must fit an Error, so many are listed without their parameters. */
#define LONGEST_LIST 800
#define FEW_KERNELS 10

static void remove_all(char *text, const char *part)
{
    for (char *hit = text; (hit = strstr(hit, part));)
        memmove(hit, hit + strlen(part), strlen(hit + strlen(part)) + 1);
}

void parameter_spell(Parameter *parameter, const char *spelling)
{
    text_assign(&parameter->spelling, spelling);
    AUTO_FREE char *base = text_copy(spelling);
    remove_all(base, " const");
    remove_all(base, " volatile");
    remove_all(base, " restrict");
    size_t length = strlen(base);
    bool pointer = length > 0 && base[length - 1] == '*';
    parameter->kind = pointer ? PARAMETER_POINTER : PARAMETER_VALUE;
    parameter->read_only = pointer && text_contains(spelling, " const*");
    length -= pointer;
    base[length] = '\0';
    parameter->type = value_type_spelled(base);
    if (parameter->type && !pointer)
        parameter->size = parameter->type->size;
    if (parameter->type)
        return;

    /* A buffer of floats serves a float4 pointer, but one float is no float4. */
    while (length > 0 && isdigit((unsigned char)base[length - 1]))
        base[--length] = '\0';
    if (pointer)
        parameter->type = value_type_spelled(base);
    else if (value_type_spelled(base))
        parameter->kind = PARAMETER_OPAQUE;
}

/* The position of the bracket that opens the last pair of parentheses, or the length. */
static size_t parameters_start(const char *declaration)
{
    const char *close = strrchr(declaration, ')');
    int depth = 0;
    for (size_t at = close ? (size_t)(close - declaration) + 1 : 0; at-- > 0;) {
        depth += (declaration[at] == ')') - (declaration[at] == '(');
        if (depth == 0)
            return at;
    }
    return strlen(declaration);
}

void signature_spell(Signature *signature, const char *declaration)
{
    AUTO_STRINGS Strings spellings = {0};
    const char *open = declaration + parameters_start(declaration), *start = open + 1;
    int depth = 0;
    for (const char *next = open; *next && (depth > 0 || next == open); next++) {
        depth += (strchr("(<[", *next) != NULL) - (strchr(")>]", *next) != NULL);
        if ((depth == 0 || (depth == 1 && *next == ',')) && next > start) {
            LIST_ADD(spellings, text_format("%.*s", (int)(next - start), start));
            start = next + 1 + (next[1] == ' ');
        }
    }
    if (spellings.count == signature->parameters.count)
        for (size_t i = 0; i < spellings.count; i++)
            parameter_spell(&signature->parameters.items[i], spellings.items[i]);
}

void signature_demangle(Signature *signature)
{
    AUTO_FREE char *declaration = demangle(signature->symbol);
    if (!text_equal(declaration, signature->symbol))
        signature_spell(signature, declaration);
    declaration[parameters_start(declaration)] = '\0';
    /* Only a template's name carries the return type. */
    size_t skipped = text_starts_with(declaration, "void ") ? strlen("void ") : 0;
    text_assign(&signature->name, declaration + skipped);
}

char *signature_describe(const Signature *signature)
{
    Text text = {0};
    text_add(&text, "%s(", signature->name);
    for (size_t i = 0; i < signature->parameters.count; i++)
        text_add(&text, "%s%s", i ? ", " : "", signature->parameters.items[i].spelling);
    text_add(&text, ")");
    return text_take(&text);
}

static bool same_name(const char *full, const char *wanted, bool may_omit_scope)
{
    AUTO_FREE char *whole = text_format("::%s", full);
    AUTO_FREE char *tail = text_format("::%s", wanted);
    remove_all(whole, " ");
    remove_all(tail, " ");
    size_t extra = strlen(whole) > strlen(tail) ? strlen(whole) - strlen(tail) : 0;
    return text_equal(whole + (may_omit_scope ? extra : 0), tail);
}

static bool answers_to(const Signature *signature, const char *wanted, bool loosely)
{
    AUTO_FREE char *described = signature_describe(signature);
    AUTO_FREE char *without_template = text_copy(signature->name);
    without_template[strcspn(without_template, "<")] = '\0';
    return text_equal(signature->symbol, wanted) || same_name(signature->name, wanted, loosely) ||
           same_name(described, wanted, loosely) ||
           (loosely && same_name(without_template, wanted, true));
}

static char *list_kernels(const Signatures *signatures)
{
    Text list = {0};
    size_t listed = 0;
    for (; listed < signatures->count && list.length < LONGEST_LIST; listed++) {
        const Signature *signature = &signatures->items[listed];
        AUTO_FREE char *described = signature_describe(signature);
        text_add(&list, "\n  %s", signatures->count > FEW_KERNELS ? signature->name : described);
    }
    if (listed < signatures->count)
        text_add(&list, "\n  and %zu more", signatures->count - listed);
    return text_take(&list);
}

const Signature *signatures_find(const Signatures *signatures, const char *wanted, Error *error)
{
    Signatures matches = {0};
    const Signature *found = NULL;
    for (int loosely = 0; loosely <= 1 && !found; loosely++)
        for (size_t i = 0; i < signatures->count; i++)
            if (answers_to(&signatures->items[i], wanted, loosely)) {
                found = &signatures->items[i];
                LIST_ADD(matches, *found);
            }
    AUTO_FREE char *list = list_kernels(found ? &matches : signatures);
    if (matches.count > 1)
        fail(error, "\"%s\" names several kernels. Give one of these in full:%s", wanted, list);
    else if (!found)
        fail(error, "There is no kernel \"%s\". The file has%s%s", wanted,
             signatures->count ? ":" : " none.", list);
    free(matches.items);
    return matches.count == 1 ? found : NULL;
}

/* Signedness is ignored: compilers do not all report it, and the bits are the same. */
static bool same_family(const ValueType *a, const ValueType *b)
{
    return a == b || (a->size == b->size && !value_type_is_float(a) && !value_type_is_float(b));
}

/* Why the spec does not fit, or NULL. */
static const char *misfit(const Parameter *parameter, const Spec *spec)
{
    const ValueType *type = parameter->type;
    if (parameter->kind == PARAMETER_OPAQUE)
        return "--arg cannot pass this type";
    if (parameter->kind == PARAMETER_LOCAL && !spec_is_shared(spec))
        return "local memory is given as shared:TYPE:COUNT or shared-per-thread:TYPE:COUNT";
    if (spec->role == ROLE_SCALAR) {
        if (parameter->kind == PARAMETER_POINTER)
            return "it needs a buffer";
        if (type && !same_family(type, spec->type))
            return "the types differ";
        return parameter->size && parameter->size != spec->type->size ? "the sizes differ" : NULL;
    }
    if (parameter->kind == PARAMETER_VALUE)
        return "it needs a scalar";
    if (spec_is_shared(spec) && parameter->kind != PARAMETER_LOCAL)
        return "it needs a buffer";
    if (parameter->read_only && spec_is_output(spec))
        return "the kernel cannot write to it";
    /* A pointer to bytes may stand for any data. */
    bool typed = parameter->kind != PARAMETER_EITHER && type && type->size > 1;
    return typed && !same_family(type, spec->type) ? "the types differ" : NULL;
}

bool signature_accepts(const Signature *signature, const Specs *specs, const Strings *texts,
                       Error *error)
{
    AUTO_FREE char *described = signature_describe(signature);
    size_t given = 0, wanted = signature->parameters.count;
    bool has_shared = false;
    for (size_t i = 0; i < specs->count; i++) {
        has_shared |= spec_is_shared(&specs->items[i]);
        given += signature->shared_is_parameter || !spec_is_shared(&specs->items[i]);
    }
    if (given != wanted)
        return fail(error, "%s takes %zu argument%s, and --arg gives %zu.", described, wanted,
                    wanted == 1 ? "" : "s", given);
    if (signature->needs_shared && !has_shared)
        return fail(error,
                    "%s uses extern __shared__ memory. Give its size with --arg shared:TYPE:COUNT "
                    "or --arg shared-per-thread:TYPE:COUNT.",
                    described);

    for (size_t i = 0, position = 0; i < specs->count; i++) {
        if (spec_is_shared(&specs->items[i]) && !signature->shared_is_parameter)
            continue;
        const Parameter *parameter = &signature->parameters.items[position++];
        const char *why = misfit(parameter, &specs->items[i]);
        if (why)
            return fail(error, "--arg %s does not fit parameter %zu (%s) of %s: %s.",
                        texts->items[i], position, parameter->spelling, described, why);
    }
    return true;
}

void signature_clear(Signature *signature)
{
    FOR_EACH(parameter, signature->parameters)
        free(parameter.spelling);
    free(signature->parameters.items);
    free(signature->symbol);
    free(signature->name);
}

void signatures_clear(Signatures *signatures)
{
    FOR_EACH(signature, *signatures)
        signature_clear(&signature);
    free(signatures->items);
    *signatures = (Signatures){0};
}
