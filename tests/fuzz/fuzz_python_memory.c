/* The reader of Python's memory, on a small interpreter that the input damages while it is read.
 * The first byte picks the version. Each four after it are a change: how many reads to let pass,
 * two bytes of address, and the new value. The input is also the code's table of lines. */
#include "base/text.h"
#include "source/stacks/python.h"

#include <stdlib.h>
#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHANGE_BYTES 4
#define ROUNDS 3
#define FIRST_TO_PUBLISH 13
#define TID 77

/* Addresses are small, so that one changed byte makes another plausible pointer. */
enum {
    RUNTIME = 0x100,
    INTERPRETER = 0x400,
    THREAD = 0x800,
    CFRAME = 0x900,
    INNER_FRAME = 0xA00,
    OUTER_FRAME = 0xB00,
    CODE = 0xC00,
    CODE_TYPE = 0xD00,
    TYPE_NAME = 0xD80,
    NAME = 0xE00,
    LINES = 0xF00,
    MEMORY_BYTES = 0x1000,
    /* Of the runtime, past the published offsets. */
    PUBLISHED_INTERPRETERS = 0x2F0,
};

typedef struct {
    Memory memory;
    uint8_t bytes[MEMORY_BYTES];
    const uint8_t *changes, *end;
    size_t reads;
} Interpreter;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static size_t read_ranges(Memory *memory, const MemoryRange *ranges, size_t count)
{
    Interpreter *made = (Interpreter *)memory;
    require(count <= MOST_RANGES);
    for (made->reads++; made->end - made->changes >= CHANGE_BYTES; made->changes += CHANGE_BYTES) {
        const uint8_t *change = made->changes;
        if (made->reads <= change[0] % 32)
            break;
        made->bytes[(change[1] << 8 | change[2]) % MEMORY_BYTES] = change[3];
        made->reads = 1;
    }
    for (size_t i = 0; i < count; i++) {
        MemoryRange range = ranges[i];
        if (range.address > MEMORY_BYTES || range.size > MEMORY_BYTES - range.address)
            return i;
        memcpy(range.into, made->bytes + range.address, range.size);
    }
    return count;
}

static void put(Interpreter *made, size_t address, uint64_t word)
{
    memcpy(made->bytes + address, &word, sizeof word);
}

/* A version that publishes its offsets is given those of the last that did not. */
static void publish(Interpreter *made, int minor)
{
#define MEMBER(name, most, ...) {__VA_ARGS__},
    static const uint16_t members[][NEWEST_PYTHON - OLDEST_PYTHON + 1] = {
#include "source/stacks/python_layout.def"
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        put(made, RUNTIME + members[i][minor - OLDEST_PYTHON] * sizeof(uint64_t),
            i == 0 ? PUBLISHED_INTERPRETERS : members[i][FIRST_TO_PUBLISH - 1 - OLDEST_PYTHON]);
    put(made, RUNTIME, word_at((const uint8_t *)"xdebugpy", 0));
    put(made, RUNTIME + sizeof(uint64_t), (uint64_t)(3 << 8 | minor) << 16);
}

static void build_thread(Interpreter *made, const PythonLayout *at)
{
    put(made, RUNTIME + at->runtime_interpreters, INTERPRETER);
    put(made, INTERPRETER + at->interpreter_threads, THREAD);
    put(made, THREAD + at->thread_interpreter, INTERPRETER);
    put(made, THREAD + at->thread_tid, TID);
    put(made, THREAD + at->thread_frame, at->minor == 11 || at->minor == 12 ? CFRAME : INNER_FRAME);
    put(made, CFRAME + at->cframe_frame, INNER_FRAME);
    put(made, INNER_FRAME + at->frame_back, OUTER_FRAME);
    for (size_t frame = INNER_FRAME; frame <= OUTER_FRAME; frame += OUTER_FRAME - INNER_FRAME) {
        put(made, frame + at->frame_code, CODE);
        put(made, frame + at->frame_instruction, at->minor < 11 ? 0 : CODE + at->code_instructions);
    }
    if (at->minor >= 12)
        made->bytes[OUTER_FRAME + at->frame_owner] = 3; /* where C called Python */
}

static void build_code(Interpreter *made, const PythonLayout *at, const uint8_t *lines, size_t size)
{
    put(made, CODE + at->object_type, CODE_TYPE);
    put(made, CODE + at->object_size, 32);
    put(made, CODE + at->code_file, NAME);
    put(made, CODE + at->code_name, NAME);
    put(made, CODE + at->code_lines, LINES);
    put(made, CODE + at->code_first_line, 1);
    put(made, CODE_TYPE + at->type_name, TYPE_NAME);
    memcpy(made->bytes + TYPE_NAME, "code", sizeof "code");
    put(made, NAME + at->text_length, 1);
    put(made, NAME + at->text_state, 0x64); /* one byte wide, compact and ASCII */
    put(made, NAME + at->text_ascii_data, 'f');
    size = MIN(size, MEMORY_BYTES - LINES - at->bytes_data);
    put(made, LINES + at->object_size, size);
    memcpy(made->bytes + LINES + at->bytes_data, lines, size);
}

/* Gives the name of the innermost function that was read last, or NULL. */
static const char *read_stacks(Python *python, StackHint *hint)
{
    PythonThreads threads = {0};
    const char *innermost = NULL;
    if (python_threads(python, &threads))
        python_activity(python);
    /* A list that was made into a ring repeats itself. */
    for (size_t t = 0; t < MIN(threads.count, 4); t++) {
        const Stack *stack;
        int64_t at;
        if (!python_stack(python, &threads.items[t], hint, &stack, &at) || !stack)
            continue;
        for (size_t i = 0; i < stack->depth; i++) {
            AUTO_FREE char *printable = text_printable(stack->frames[i].function);
            require(text_equal(printable, stack->frames[i].function) && stack->frames[i].line >= 0);
        }
        innermost = stack->frames[0].function;
    }
    free(threads.items);
    return innermost;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    int minor = OLDEST_PYTHON + data[0] % (NEWEST_PYTHON - OLDEST_PYTHON + 1);
    Interpreter made = {.memory.read = read_ranges, .changes = data, .end = data};
    PythonCodes codes = {.names = names_new()};
    Python python = {.memory = &made.memory, .runtime = RUNTIME, .codes = &codes, .folder = "/job"};
    StackHint hint = {0};
    if (minor >= FIRST_TO_PUBLISH)
        publish(&made, minor);
    require(python_layout_read(&python.layout, minor, &made.memory, RUNTIME));
    build_thread(&made, &python.layout);
    /* Undamaged, it must be read, or the changes would reach nothing. */
    build_code(&made, &python.layout, data, 0);
    require(text_equal(read_stacks(&python, &hint), "f"));

    build_code(&made, &python.layout, data, size);
    made.changes = data + 1;
    made.end = data + size;
    made.reads = 0;
    for (int round = 0; round < ROUNDS; round++, python.serial++)
        if (python_layout_read(&python.layout, minor, &made.memory, RUNTIME))
            read_stacks(&python, &hint);
    python_codes_clear(&codes);
    names_free(codes.names);
    return 0;
}
