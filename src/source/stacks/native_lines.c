#include "source/stacks/native_lines.h"

#include "base/text.h"
#include "source/timeline/places.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_INLINED 64

struct NativeLines {
    Dwfl *session;
    Dwfl_Module *module;
};

static bool is_same_build(Dwfl_Module *module, int descriptor)
{
    const unsigned char *wanted;
    const void *found;
    GElf_Addr unused;
    int length = dwfl_module_build_id(module, &wanted, &unused);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool same = elf && length > 0 && dwelf_elf_gnu_build_id(elf, &found) == length &&
                memcmp(wanted, found, (size_t)length) == 0;
    elf_end(elf);
    return same;
}

/* elfutils' standard search would ask a debuginfod server as well. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word sum, char **found)
{
    int descriptor = dwfl_build_id_find_debuginfo(module, user, name, base, path, link, sum, found);
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (descriptor >= 0 || !link || !slash)
        return descriptor;
    AUTO_FREE char *beside = text_format("%.*s/%s", (int)(slash - path), path, link);
    descriptor = open(beside, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || is_same_build(module, descriptor))
        return descriptor;
    close(descriptor);
    return -1;
}

NativeLines *native_lines_open(const char *path, int descriptor)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    NativeLines *lines = alloc_zeroed(1, sizeof *lines);
    lines->session = dwfl_begin(&callbacks);
    lines->module = dwfl_report_elf(alloc_checked(lines->session), path, path, descriptor, 0, true);
    if (!lines->module)
        close(descriptor);
    else if (dwfl_report_end(lines->session, NULL, NULL) == 0)
        return lines;
    native_lines_close(lines);
    return NULL;
}

void native_lines_close(NativeLines *lines)
{
    if (lines)
        dwfl_end(lines->session);
    free(lines);
}

static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) == 1)
        return unit;
    /* Clang writes no table of addresses. */
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) == 1)
            break;
    return unit;
}

typedef struct {
    Dwarf_Addr address;
    Dwarf_Die functions[MOST_INLINED]; /* the outermost first */
    size_t count;
} InlinedCalls;

static int note_calls(Dwarf_Die *function, void *context)
{
    InlinedCalls *calls = context;
    if (dwarf_haspc(function, calls->address) != 1)
        return DWARF_CB_OK;
    calls->functions[calls->count++] = *function;
    Dwarf_Die scope;
    for (int ended = dwarf_child(function, &scope); !ended && calls->count < MOST_INLINED;) {
        bool covers = dwarf_haspc(&scope, calls->address) == 1;
        if (covers && dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls->functions[calls->count++] = scope;
        ended = covers ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope);
    }
    return DWARF_CB_ABORT;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

static const char *function_name(Dwarf_Die *function, Names *names)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);
    if (symbol)
        return names_kernel(names, symbol, strlen(symbol));
    const char *name = text_of(function, DW_AT_name);
    return name ? names_text(names, name, strlen(name)) : NULL;
}

static Frame frame_in(Dwarf_Die *unit, const char *file, int line, Names *names)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    AUTO_FREE char *path =
        folder && *file != '/' ? text_format("%s/%s", folder, file) : text_copy(file);
    return (Frame){.file = names_text(names, path, strlen(path)),
                   .line = line,
                   .kind = FRAME_NATIVE,
                   .library = path_is_library(path)};
}

void native_lines_find(NativeLines *lines, uint64_t address, Names *names, NativeFrames *frames)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(lines->module, address, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    Dwarf_Files *files;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    InlinedCalls calls = {.address = address - bias};
    if (dwarf_getfuncs(unit, note_calls, &calls, 0) < 0)
        calls.count = 0;
    for (const char *file = dwarf_linesrc(row, NULL, NULL); file;) {
        Frame frame = frame_in(unit, file, line, names);
        Dwarf_Die *function = calls.count ? &calls.functions[--calls.count] : NULL;
        frame.function = function ? function_name(function, names) : NULL;
        LIST_ADD(*frames, frame);
        if (calls.count == 0)
            break;
        file = dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL);
        line = (int)number_of(function, DW_AT_call_line);
    }
}
