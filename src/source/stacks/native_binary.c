#include "source/stacks/native_binary.h"

#include "source/stacks/native_libraries.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_NAME "(unknown)"

static void open_binary(NativeBinary *binary, pid_t pid, const MappedBinary *mapping)
{
    binary->opened = true;
    int descriptor = mapping_open(pid, mapping);
    if (descriptor < 0)
        return;
    if (elf_version(EV_CURRENT) != EV_NONE)
        binary->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (!binary->library)
        binary->symbols = symbols_read(binary->elf, SHT_SYMTAB);
    binary->has_all_symbols = binary->symbols.count > 0;
    if (!binary->has_all_symbols)
        binary->symbols = symbols_read(binary->elf, SHT_DYNSYM);
    bool readable = elf_cntl(binary->elf, ELF_C_FDDONE) == 0;
    if (readable && !binary->library)
        binary->lines = native_lines_open(mapping->path, descriptor);
    else
        close(descriptor);
}

void native_binary_meet(NativeBinary *binary, pid_t pid, const MappedBinary *mapping, Names *names)
{
    binary->path = names_text(names, mapping->path, strlen(mapping->path));
    binary->library = binary_is_library(mapping->path);
    if (!binary->library)
        open_binary(binary, pid, mapping);
}

static void name_place(NativeBinary *binary, uint64_t offset, Names *names, NativeFrames *frames)
{
    const char *symbol = symbol_at(&binary->symbols, offset);
    const char *unknown = names_text(names, NO_NAME, strlen(NO_NAME));
    if (binary->lines)
        native_lines_find(binary->lines, binary_base(binary->elf) + offset, names, frames);
    /* Nameless code among named was linked in from a stripped archive, such as CUDA's runtime. */
    if (frames->count == 0)
        LIST_ADD(*frames,
                 (Frame){.file = binary->path,
                         .kind = FRAME_NATIVE,
                         .library = binary->library || (binary->has_all_symbols && !symbol)});
    Frame *outermost = &frames->items[frames->count - 1];
    if (!outermost->function && symbol)
        outermost->function = names_kernel(names, symbol, strlen(symbol));
    for (Frame *frame = frames->items; frame <= outermost; frame++)
        frame->function = frame->function ? frame->function : unknown;
}

const NativeFrames *native_binary_frames(NativeBinary *binary, pid_t pid,
                                         const MappedBinary *mapping, uint64_t address,
                                         Names *names)
{
    if (!binary->opened)
        open_binary(binary, pid, mapping);
    uint64_t offset = address - mapping->start;
    NativeFrames *frames = map_at(&binary->places, &offset, sizeof offset, sizeof *frames);
    if (frames->count == 0)
        name_place(binary, offset, names, frames);
    return frames;
}

void native_binary_forget_places(NativeBinary *binary)
{
    FOR_EACH_IN_MAP(NativeFrames, frames, binary->places)
        free(frames->items);
    map_clear(&binary->places);
}

void native_binary_clear(NativeBinary *binary)
{
    native_binary_forget_places(binary);
    native_lines_close(binary->lines);
    free(binary->symbols.items);
    elf_end(binary->elf);
    *binary = (NativeBinary){0};
}
