/* The symbols that a binary defines. */
#pragma once

#include "base/alloc.h"

#include <gelf.h>

typedef struct {
    uint64_t offset, size; /* from the binary's first byte in memory */
    const char *name;      /* lasts as long as the Elf */
} BinarySymbol;

typedef LIST(BinarySymbol) BinarySymbols;

/* The address that a binary's own tables give to its first byte. */
uint64_t binary_base(Elf *elf);
/* `table` is SHT_SYMTAB, or SHT_DYNSYM for the exported ones. Lowest first; empty for a NULL. */
BinarySymbols symbols_read(Elf *elf, uint32_t table);
/* NULL if no symbol covers the offset. */
const char *symbol_at(const BinarySymbols *symbols, uint64_t offset);
