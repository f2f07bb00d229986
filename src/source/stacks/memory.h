/* The one way in which another process's memory is read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#define MOST_RANGES 256

typedef struct {
    uint64_t address;
    size_t size;
    void *into;
} MemoryRange;

typedef struct Memory {
    /* Reads up to MOST_RANGES in order, and gives the number that were whole before one failed. */
    size_t (*read)(struct Memory *memory, const MemoryRange *ranges, size_t count);
    pid_t pid;
    int refusal; /* the errno of the last read, if that was not allowed; otherwise 0 */
} Memory;

Memory memory_of_process(pid_t pid);

static inline bool memory_read(Memory *memory, uint64_t address, void *into, size_t size)
{
    return memory->read(memory, &(MemoryRange){address, size, into}, 1) == 1;
}

/* Members of a structure that was read as bytes. */
static inline uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static inline int32_t int_at(const uint8_t *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}
