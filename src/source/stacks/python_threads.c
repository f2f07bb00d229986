#include "source/stacks/python.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_INTERPRETERS 64
#define MOST_THREADS 4096
#define PTHREAD_BYTES_SEARCHED 1024

/* Before 3.11 Python keeps only the pthread_t, and early releases of 3.11 keep the parent's thread
 * id after a fork. The C library has the right one in the structure that a pthread_t points to, at
 * the same place as in ours. */
static size_t tid_offset_in_pthread(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is what a pthread_t is on Linux */
    const uint8_t *own = (const uint8_t *)pthread_self();
    size_t offset = 0;
    for (int tid = (int)syscall(SYS_gettid);
         offset < PTHREAD_BYTES_SEARCHED && int_at(own, offset) != tid;)
        offset += sizeof tid;
    return offset;
}

static int tid_of(Python *python, const uint8_t *thread)
{
    static _Thread_local size_t offset;
    const PythonLayout *at = &python->layout;
    if (at->thread_tid)
        return int_at(thread, at->thread_tid);
    if (!offset)
        offset = tid_offset_in_pthread();
    int tid;
    uint64_t handle = word_at(thread, at->thread_handle);
    return memory_read(python->memory, handle + offset, &tid, sizeof tid) ? tid : 0;
}

static bool read_word(Python *python, uint64_t address, uint64_t *word)
{
    return memory_read(python->memory, address, word, sizeof *word);
}

static bool add_threads(Python *python, uint64_t interpreter, PythonThreads *threads)
{
    const PythonLayout *at = &python->layout;
    uint64_t address;
    if (!read_word(python, interpreter + at->interpreter_threads, &address))
        return false;
    for (uint8_t bytes[SMALL_STRUCTURE]; address; address = word_at(bytes, at->thread_next)) {
        if (threads->count == MOST_THREADS ||
            !memory_read(python->memory, address, bytes, at->thread_bytes) ||
            word_at(bytes, at->thread_interpreter) != interpreter)
            return false;
        uint64_t frame = word_at(bytes, at->thread_frame);
        if ((at->minor == 11 || at->minor == 12) &&
            !read_word(python, frame + at->cframe_frame, &frame))
            frame = 0;
        LIST_ADD(*threads, (PythonThread){address, interpreter, word_at(bytes, at->thread_handle),
                                          tid_of(python, bytes), frame != 0});
    }
    return true;
}

static bool note_main_interpreter(Python *python, uint64_t interpreter)
{
    const PythonLayout *at = &python->layout;
    uint64_t gil = python->runtime + at->runtime_gil;
    if (at->interpreter_gil && !read_word(python, interpreter + at->interpreter_gil, &gil))
        return false;
    python->holder_address = gil + at->gil_holder;
    python->collecting_address = interpreter + at->interpreter_gc + at->gc_collecting;
    return true;
}

bool python_threads(Python *python, PythonThreads *threads)
{
    const PythonLayout *at = &python->layout;
    uint64_t interpreter, next;
    if (!read_word(python, python->runtime + at->runtime_interpreters, &interpreter))
        return false;
    for (int i = 0; interpreter && i < MOST_INTERPRETERS; i++, interpreter = next) {
        if (!add_threads(python, interpreter, threads) ||
            !read_word(python, interpreter + at->interpreter_next, &next))
            return false;
        /* The newest comes first. */
        if (!next)
            return note_main_interpreter(python, interpreter);
    }
    return false;
}

PythonActivity python_activity(Python *python)
{
    uint64_t holder;
    int32_t collecting;
    MemoryRange ranges[] = {{python->collecting_address, sizeof collecting, &collecting},
                            {python->holder_address, sizeof holder, &holder}};
    if (python->memory->read(python->memory, ranges, COUNT_OF(ranges)) != COUNT_OF(ranges))
        return (PythonActivity){0};
    return (PythonActivity){holder, collecting == 1};
}
