#include "source/stacks/python_frames.h"

#include "source/stacks/clock.h"

#include <sys/param.h>

/* It divides the size of a page, so a block can be read if any byte of it can. */
#define BLOCK_BYTES 1024
/* Blocks are copied one after another, so a caller may return before its block's turn. The nearest
 * few are therefore copied before the innermost frame as well as after it. */
#define MOST_COPIED_TWICE 3
#define OWNED_BY_GENERATOR 1
/* This owner and those above mark where C called Python, and run no code of the job's. */
#define OWNED_BY_INTERPRETER 3
/* From 3.14 on, the lowest bits of a reference say how it is counted. */
#define REFERENCE_TAGS UINT64_C(3)

typedef struct {
    Memory *memory;
    uint64_t addresses[MOST_BLOCKS];
    uint8_t bytes[MOST_BLOCKS][BLOCK_BYTES];
    bool used[MOST_BLOCKS];
    size_t count;
    uint8_t earlier_bytes[MOST_COPIED_TWICE][BLOCK_BYTES];
    size_t first_twice, twice_count; /* among `addresses` */
    StackHint *hint;                 /* gets the blocks in the order of their use */
} Snapshot;

static uint64_t block_of(uint64_t address)
{
    return address - address % BLOCK_BYTES;
}

/* Fetches the innermost frame, and in the same call the blocks that are likely to hold the
 * others. Returns the time at which it began. */
static int64_t take_snapshot(Snapshot *snapshot, uint64_t innermost, size_t frame_bytes)
{
    uint64_t first = block_of(innermost), last = block_of(innermost + frame_bytes - 1);
    const StackHint *hint = snapshot->hint;
    size_t count = 0;
    snapshot->addresses[count++] = first;
    if (last != first)
        snapshot->addresses[count++] = last;
    snapshot->first_twice = count;
    for (size_t i = 0; i < hint->count && count < MOST_BLOCKS; i++)
        if (hint->blocks[i] != first && hint->blocks[i] != last)
            snapshot->addresses[count++] = hint->blocks[i];
    size_t twice = MIN(MOST_COPIED_TWICE, count - snapshot->first_twice);
    MemoryRange ranges[MOST_COPIED_TWICE + MOST_BLOCKS];
    for (size_t i = 0; i < twice; i++)
        ranges[i] = (MemoryRange){snapshot->addresses[snapshot->first_twice + i], BLOCK_BYTES,
                                  snapshot->earlier_bytes[i]};
    for (size_t i = 0; i < count; i++)
        ranges[twice + i] = (MemoryRange){snapshot->addresses[i], BLOCK_BYTES, snapshot->bytes[i]};
    int64_t at = clock_now();
    size_t whole = snapshot->memory->read(snapshot->memory, ranges, twice + count);
    snapshot->count = whole - MIN(whole, twice);
    snapshot->twice_count = snapshot->count >= snapshot->first_twice + twice ? twice : 0;
    memset(snapshot->used, 0, sizeof snapshot->used);
    snapshot->hint->count = 0;
    return at;
}

static bool copy_within_block(Snapshot *snapshot, uint64_t address, uint8_t *into, size_t size)
{
    uint64_t block = block_of(address);
    size_t i = 0;
    while (i < snapshot->count && snapshot->addresses[i] != block)
        i++;
    if (i == MOST_BLOCKS)
        return memory_read(snapshot->memory, address, into, size);
    if (i == snapshot->count) {
        if (!memory_read(snapshot->memory, block, snapshot->bytes[i], BLOCK_BYTES))
            return false;
        snapshot->addresses[snapshot->count++] = block;
    }
    if (!snapshot->used[i])
        snapshot->hint->blocks[snapshot->hint->count++] = block;
    snapshot->used[i] = true;
    memcpy(into, snapshot->bytes[i] + address % BLOCK_BYTES, size);
    return true;
}

static bool copy_frame(Snapshot *snapshot, uint64_t address, uint8_t *into, size_t size)
{
    size_t first = MIN(size, BLOCK_BYTES - address % BLOCK_BYTES);
    return address % sizeof(uint64_t) == 0 && copy_within_block(snapshot, address, into, first) &&
           (first == size ||
            copy_within_block(snapshot, address + first, into + first, size - first));
}

/* Whether the two copies of the word at this address differ, where there are two. */
static bool changed_meanwhile(const Snapshot *snapshot, uint64_t address)
{
    size_t offset = address % BLOCK_BYTES;
    for (size_t i = 0, later = snapshot->first_twice; i < snapshot->twice_count; i++, later++)
        if (snapshot->addresses[later] == block_of(address) &&
            offset + sizeof(uint64_t) <= BLOCK_BYTES)
            return word_at(snapshot->earlier_bytes[i], offset) !=
                   word_at(snapshot->bytes[later], offset);
    return false;
}

/* 0 for a thread that is outside Python, or has ended. */
static bool find_innermost(Python *python, const PythonThread *thread, uint64_t *frame)
{
    const PythonLayout *at = &python->layout;
    uint8_t bytes[SMALL_STRUCTURE];
    *frame = 0;
    if (!memory_read(python->memory, thread->address, bytes, at->thread_bytes) ||
        word_at(bytes, at->thread_interpreter) != thread->interpreter ||
        word_at(bytes, at->thread_handle) != thread->handle)
        return true;
    *frame = word_at(bytes, at->thread_frame);
    return (at->minor != 11 && at->minor != 12) ||
           memory_read(python->memory, *frame + at->cframe_frame, frame, sizeof *frame);
}

static RawFrame raw_frame(const PythonLayout *at, const uint8_t *bytes)
{
    int64_t unit = at->minor == 10 ? 2 : 1;
    return (RawFrame){
        .code = word_at(bytes, at->frame_code) & ~REFERENCE_TAGS,
        .instruction = at->minor >= 11 ? (int64_t)word_at(bytes, at->frame_instruction)
                                       : int_at(bytes, at->frame_instruction) * unit,
        .copy = at->frame_copy ? int_at(bytes, at->frame_copy) : 0,
    };
}

bool python_frames(Python *python, const PythonThread *thread, StackHint *hint, RawStack *stack)
{
    const PythonLayout *at = &python->layout;
    uint64_t address, landmark = 0;
    stack->count = 0;
    if (!find_innermost(python, thread, &address))
        return false;
    if (!address) {
        stack->at = clock_now();
        return true;
    }
    Snapshot snapshot;
    snapshot.memory = python->memory;
    snapshot.hint = hint;
    stack->at = take_snapshot(&snapshot, address, at->frame_bytes);

    int owner = 0;
    for (size_t steps = 1; address && steps <= MOST_RAW_FRAMES; steps++) {
        uint8_t bytes[SMALL_STRUCTURE];
        if (address == landmark || !copy_frame(&snapshot, address, bytes, at->frame_bytes) ||
            changed_meanwhile(&snapshot, address + at->frame_code))
            return false;
        /* Brent's way to notice a loop. */
        if (powerof2(steps))
            landmark = address;
        owner = at->frame_owner ? bytes[at->frame_owner] : 0;
        if (owner < OWNED_BY_INTERPRETER)
            stack->frames[stack->count++] = raw_frame(at, bytes);
        address = word_at(bytes, at->frame_back);
    }
    /* A generator that has yielded meanwhile has no caller. From 3.12 on, a whole chain ends where
     * C called Python. */
    return address ||
           (at->minor >= 12 ? owner >= OWNED_BY_INTERPRETER : owner != OWNED_BY_GENERATOR);
}
