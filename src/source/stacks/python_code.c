#include "source/stacks/python_code.h"

#include "base/text.h"
#include "source/stacks/clock.h"
#include "source/timeline/places.h"

#include <stdlib.h>
#include <sys/param.h>

#define MOST_CACHED_BYTES (16 * MIB)
#define ENTRY_BYTES 256
#define LONGEST_NAME 1000
#define LARGEST_LINE_TABLE (2 * MIB)
/* New code can land on the addresses of the old in every part. So code is read again after a time,
 * which doubles whenever it is found the same. */
#define SHORTEST_TRUST (2 * MILLISECOND)
#define LONGEST_TRUST (2 * SECOND)

void python_codes_clear(PythonCodes *codes)
{
    FOR_EACH_IN_MAP(PythonCode, code, codes->codes)
        free(code->lines.items);
    map_clear(&codes->codes);
    codes->bytes = 0;
}

/* By name, since a program that embeds Python may hold its own copy of PyCode_Type. */
static bool is_code_type(Python *python, uint64_t type)
{
    uint64_t name_address;
    char name[sizeof "code"];
    if (!python->code_type &&
        memory_read(python->memory, type + python->layout.type_name, &name_address,
                    sizeof name_address) &&
        memory_read(python->memory, name_address, name, sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        python->code_type = type;
    return type && type == python->code_type;
}

static void add_utf8(Text *text, uint32_t point)
{
    /* Python keeps each byte of a file name that is not UTF-8 as a lone surrogate. */
    if (point == 0 || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        point = '?';
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4];
    for (size_t i = following; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 63));
    bytes[0] = (char)(leads[following] | point);
    text_add_bytes(text, bytes, following + 1);
}

static bool read_text(Python *python, uint64_t address, Text *text)
{
    const PythonLayout *at = &python->layout;
    uint8_t head[SMALL_STRUCTURE], data[LONGEST_NAME * sizeof(uint32_t)];
    if (!memory_read(python->memory, address, head,
                     MAX(at->text_length, at->text_state) + sizeof(uint64_t)))
        return false;
    /* After the bits that say whether it is interned come its width, "compact" and "ASCII". */
    uint32_t state =
        (uint32_t)int_at(head, at->text_state) >> (at->free_threaded && at->minor >= 14 ? 8 : 2);
    size_t width = state & 7, length = MIN(word_at(head, at->text_length), LONGEST_NAME);
    if (width != 1 && width != 2 && width != 4)
        return false;
    uint64_t start = address + (state & 16 ? at->text_ascii_data : at->text_wide_data);
    bool compact = state & 8;
    if (!compact &&
        !memory_read(python->memory, address + at->text_wide_data, &start, sizeof start))
        return false;
    if (!memory_read(python->memory, start, data, length * width))
        return false;
    for (size_t i = 0; i < length; i++) {
        uint32_t point = 0;
        memcpy(&point, data + i * width, width);
        add_utf8(text, point);
    }
    return true;
}

static bool read_lines(Python *python, PythonCode *code)
{
    const PythonLayout *at = &python->layout;
    uint64_t address = code->identity.lines, size;
    if (!memory_read(python->memory, address + at->object_size, &size, sizeof size))
        return false;
    if (size > LARGEST_LINE_TABLE)
        return true;
    AUTO_FREE uint8_t *table = alloc_zeroed(size + 1, 1);
    if (!memory_read(python->memory, address + at->bytes_data, table, size))
        return false;
    code->lines = python_lines_decode(at->minor, (int32_t)code->identity.first_line, table, size);
    code->hidden = at->minor >= 13 && size > 0 && code->lines.count == 0;
    return true;
}

static bool read_code(Python *python, PythonCode *code)
{
    AUTO_TEXT Text file = {0}, name = {0};
    if (!read_text(python, code->identity.file, &file) ||
        !read_text(python, code->identity.name, &name) || !read_lines(python, code))
        return false;
    const char *given = text_view(&file);
    bool relative = python->folder && !strchr("/<", *given);
    AUTO_FREE char *path =
        relative ? text_format("%s/%s", python->folder, given) : text_copy(given);
    code->frame = (Frame){
        .file = names_text(python->codes->names, path, strlen(path)),
        .function = names_text(python->codes->names, text_view(&name), name.length),
        .kind = FRAME_PYTHON,
        .library = path_is_library(path),
    };
    return true;
}

static bool same_code(const PythonCode *a, const PythonCode *b)
{
    return a->frame.file == b->frame.file && a->frame.function == b->frame.function &&
           a->lines.count == b->lines.count &&
           (a->lines.count == 0 ||
            memcmp(a->lines.items, b->lines.items, a->lines.count * sizeof(LineRun)) == 0);
}

static size_t bytes_of(const PythonCode *code)
{
    /* A list may have room for twice what it holds. */
    return ENTRY_BYTES + 2 * code->lines.count * sizeof(LineRun);
}

PythonCode *python_code(Python *python, uint64_t address, const uint8_t *head, int64_t now)
{
    const PythonLayout *at = &python->layout;
    PythonCodes *codes = python->codes;
    if (!is_code_type(python, word_at(head, at->object_type)))
        return NULL;
    if (codes->bytes > MOST_CACHED_BYTES)
        python_codes_clear(codes);
    CodeIdentity identity = {word_at(head, at->code_file), word_at(head, at->code_name),
                             word_at(head, at->code_lines),
                             (uint32_t)int_at(head, at->code_first_line)};
    uint64_t key[] = {python->serial, address};
    PythonCode *kept = map_find(&codes->codes, key, sizeof key);
    if (kept && now < kept->trusted_until &&
        memcmp(&kept->identity, &identity, sizeof identity) == 0)
        return kept;

    PythonCode code = {.identity = identity, .trusted_for = SHORTEST_TRUST};
    if (!read_code(python, &code))
        return NULL;
    if (kept) {
        if (same_code(kept, &code))
            code.trusted_for = MIN(2 * kept->trusted_for, LONGEST_TRUST);
        codes->bytes -= bytes_of(kept);
        free(kept->lines.items);
    }
    code.trusted_until = now + code.trusted_for;
    codes->bytes += bytes_of(&code);
    kept = map_at(&codes->codes, key, sizeof key, sizeof *kept);
    *kept = code;
    return kept;
}
