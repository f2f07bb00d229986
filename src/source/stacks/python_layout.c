#include "source/stacks/python_layout.h"

#include "base/alloc.h"

#include <sys/param.h>

#define FIRST_TO_PUBLISH 13
#define PUBLISHED_WORDS 83
#define SMALL (SMALL_STRUCTURE - sizeof(uint64_t))
#define LARGE MIB

enum { WORD_COOKIE, WORD_VERSION, WORD_FREE_THREADED };

static const struct {
    size_t field, most;
    uint16_t by_version[NEWEST_PYTHON - OLDEST_PYTHON + 1];
} members[] = {
#define MEMBER(name, most, ...) {offsetof(PythonLayout, name), most, {__VA_ARGS__}},
#include "source/stacks/python_layout.def"
#undef MEMBER
};

static bool read_published(uint64_t *words, int minor, Memory *memory, uint64_t runtime)
{
    return memory_read(memory, runtime, words, PUBLISHED_WORDS * sizeof *words) &&
           memcmp(&words[WORD_COOKIE], "xdebugpy", sizeof *words) == 0 &&
           words[WORD_VERSION] >> 16 == (3U << 8 | (unsigned)minor);
}

#define BYTES_THROUGH(...) bytes_through((const uint32_t[8]){__VA_ARGS__})

static uint32_t bytes_through(const uint32_t offsets[8])
{
    uint32_t last = 0;
    for (size_t i = 0; i < 8; i++)
        last = MAX(last, offsets[i]);
    return last + sizeof(uint64_t);
}

bool python_layout_read(PythonLayout *layout, int minor, Memory *memory, uint64_t runtime)
{
    uint64_t words[PUBLISHED_WORDS] = {0};
    bool published = minor >= FIRST_TO_PUBLISH;
    if (minor < OLDEST_PYTHON || minor > NEWEST_PYTHON ||
        (published && !read_published(words, minor, memory, runtime)))
        return false;
    PythonLayout at = {.minor = minor, .free_threaded = words[WORD_FREE_THREADED] != 0};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        uint64_t number = members[i].by_version[minor - OLDEST_PYTHON];
        uint64_t offset = published && number ? words[number] : number;
        if (offset > members[i].most)
            return false;
        memcpy((char *)&at + members[i].field, &(uint32_t){(uint32_t)offset}, sizeof(uint32_t));
    }
    /* The holder is published as an offset within the interpreter. */
    at.gil_holder -= at.gil_start;
    /* Other strings have a UTF-8 copy and its length first, and before 3.12 a wchar_t length. */
    at.text_wide_data = at.text_ascii_data + (minor < 12 ? 3 : 2) * sizeof(uint64_t);
    at.thread_bytes = BYTES_THROUGH(at.thread_next, at.thread_interpreter, at.thread_frame,
                                    at.thread_handle, at.thread_tid);
    at.frame_bytes = BYTES_THROUGH(at.frame_back, at.frame_code, at.frame_instruction,
                                   at.frame_owner, at.frame_copy);
    at.code_bytes = BYTES_THROUGH(at.object_type, at.object_size, at.code_file, at.code_name,
                                  at.code_lines, at.code_first_line, at.code_flags);
    *layout = at;
    return true;
}
