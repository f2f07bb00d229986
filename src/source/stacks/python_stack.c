#include "base/text.h"
#include "source/stacks/python_code.h"
#include "source/stacks/python_frames.h"

#include <sys/param.h>

#define CODES_AT_ONCE 64
/* CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR. */
#define RESUMABLE_FLAGS 0x2A0
#define INSTRUCTION_BYTES 2

/* The list of copies starts with its length. */
static bool find_copy(Python *python, const RawFrame *raw, PythonCode *code)
{
    uint64_t list, starts;
    if (code->copy == raw->copy)
        return true;
    if (!memory_read(python->memory, raw->code + python->layout.code_copies, &list, sizeof list) ||
        !memory_read(python->memory, list + (1 + (uint64_t)raw->copy) * sizeof list, &starts,
                     sizeof starts))
        return false;
    code->copy = raw->copy;
    code->copy_starts = starts;
    return true;
}

/* False if the frame's instruction is not one of this code's. */
static bool find_offset(Python *python, const RawFrame *raw, const uint8_t *head, PythonCode *code,
                        int64_t *offset)
{
    const PythonLayout *at = &python->layout;
    *offset = raw->instruction;
    if (at->minor < 11)
        return *offset >= -INSTRUCTION_BYTES;
    if (raw->copy && !find_copy(python, raw, code))
        return false;
    uint64_t starts = raw->copy ? code->copy_starts : raw->code + at->code_instructions;
    *offset = (int64_t)((uint64_t)raw->instruction - starts);
    /* Before 3.13, a frame that has not begun stands just before its first instruction. */
    return *offset >= -INSTRUCTION_BYTES &&
           *offset / INSTRUCTION_BYTES < (int64_t)word_at(head, at->object_size);
}

typedef struct {
    Frame frames[MOST_RAW_FRAMES];
    size_t depth;
    bool ends_in_generator; /* known only before 3.11; later the frames themselves tell */
} NamedStack;

static bool name_frames(Python *python, const RawFrame *raws, size_t count, int64_t now,
                        NamedStack *named)
{
    const PythonLayout *at = &python->layout;
    uint8_t heads[CODES_AT_ONCE][SMALL_STRUCTURE], head_of[CODES_AT_ONCE];
    MemoryRange ranges[CODES_AT_ONCE];
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < distinct && ranges[same].address != raws[i].code)
            same++;
        if (same == distinct)
            ranges[distinct++] = (MemoryRange){raws[i].code, at->code_bytes, heads[same]};
        head_of[i] = (uint8_t)same;
    }
    if (python->memory->read(python->memory, ranges, distinct) != distinct)
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *head = heads[head_of[i]];
        PythonCode *code = python_code(python, raws[i].code, head, now);
        if (code && code->hidden)
            continue;
        int64_t offset;
        if (!code || !find_offset(python, &raws[i], head, code, &offset))
            return false;
        named->frames[named->depth] = code->frame;
        named->frames[named->depth++].line = python_line_at(&code->lines, offset);
        named->ends_in_generator = at->code_flags && int_at(head, at->code_flags) & RESUMABLE_FLAGS;
    }
    return true;
}

/* Code without a file is the job's own if the job was given that way, as by `python -c`. That is
 * also how multiprocessing starts its workers. */
static void mark_generated_code(Frame *frames, size_t depth)
{
    bool worker = depth > 1 && text_contains(frames[depth - 2].file, "/multiprocessing/");
    for (size_t i = 0; i < depth; i++)
        if (text_equal(frames[i].file, "<string>") || text_equal(frames[i].file, "<stdin>"))
            frames[i].library = worker || frames[i].file != frames[depth - 1].file;
}

bool python_stack(Python *python, const PythonThread *thread, StackHint *hint, const Stack **stack,
                  int64_t *at)
{
    RawStack raw;
    if (!python_frames(python, thread, hint, &raw))
        return false;
    NamedStack named;
    named.depth = 0;
    named.ends_in_generator = false;
    for (size_t i = 0; i < raw.count; i += CODES_AT_ONCE)
        if (!name_frames(python, raw.frames + i, MIN(CODES_AT_ONCE, raw.count - i), raw.at, &named))
            return false;
    if (named.ends_in_generator)
        return false;
    mark_generated_code(named.frames, named.depth);
    *stack = names_stack(python->codes->names, named.frames, named.depth);
    *at = raw.at;
    return true;
}
