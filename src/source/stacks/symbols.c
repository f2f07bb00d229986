#include "source/stacks/symbols.h"

#include <stdlib.h>

uint64_t binary_base(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr - segment.p_offset;
    return 0;
}

static int by_offset(const void *a, const void *b)
{
    const BinarySymbol *left = a, *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

BinarySymbols symbols_read(Elf *elf, uint32_t table)
{
    BinarySymbols symbols = {0};
    uint64_t base = binary_base(elf);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != table)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
                GELF_ST_TYPE(symbol.st_info) != STT_TLS)
                LIST_ADD(symbols, (BinarySymbol){symbol.st_value - base, symbol.st_size, name});
        }
    }
    if (symbols.count)
        qsort(symbols.items, symbols.count, sizeof *symbols.items, by_offset);
    return symbols;
}

static int against_symbol(const void *wanted, const void *item)
{
    uint64_t offset = *(const uint64_t *)wanted;
    const BinarySymbol *symbol = item;
    return offset < symbol->offset ? -1 : offset - symbol->offset >= symbol->size;
}

const char *symbol_at(const BinarySymbols *symbols, uint64_t offset)
{
    if (symbols->count == 0)
        return NULL;
    const BinarySymbol *found =
        bsearch(&offset, symbols->items, symbols->count, sizeof *found, against_symbol);
    return found ? found->name : NULL;
}
