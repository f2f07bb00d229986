#include "source/timeline/names.h"

#include "base/demangle.h"
#include "base/map.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TEXT_BYTES (24 * MIB)
#define MOST_STACK_BYTES (48 * MIB)
#define ENTRY_BYTES 128
#define LONGEST_SYMBOL 8192
#define LONGEST_TEXT 1000
#define OVERFLOW_TEXT "(other)"

_Static_assert(sizeof(Frame) == 2 * sizeof(char *) + 8, "frames are keys, so have no padding");

struct Names {
    pthread_mutex_t lock;
    Map kept;           /* the keys are the texts */
    Map texts, kernels; /* from what was given to what is kept for it */
    Map stacks;
    size_t text_bytes, stack_bytes;
};

Names *names_new(void)
{
    Names *names = alloc_zeroed(1, sizeof *names);
    names->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    map_clear(&names->kept);
    map_clear(&names->texts);
    map_clear(&names->kernels);
    map_clear(&names->stacks);
    free(names);
}

static void drop_parameters(char *name)
{
    size_t end = strlen(name);
    if (end == 0 || name[end - 1] != ')')
        return;
    for (int depth = 0; end-- > 1;) {
        depth += (name[end] == ')') - (name[end] == '(');
        if (depth == 0) {
            name[end] = '\0';
            return;
        }
    }
}

static char *kernel_name(const char *symbol)
{
    AUTO_FREE char *plain = demangle(symbol);
    drop_parameters(plain);
    return text_copy(plain + (text_starts_with(plain, "void ") ? strlen("void ") : 0));
}

static const char *keep(Names *names, Map *given, const char *text, size_t length,
                        char *(*tidy)(const char *))
{
    length = length < LONGEST_SYMBOL ? length : LONGEST_SYMBOL;
    pthread_mutex_lock(&names->lock);
    const char **kept = map_find(given, text, length);
    if (!kept && names->text_bytes < MOST_TEXT_BYTES) {
        kept = map_at(given, text, length, sizeof *kept);
        AUTO_FREE char *whole = tidy(map_key(kept));
        whole[strnlen(whole, LONGEST_TEXT)] = '\0';
        AUTO_FREE char *printable = text_printable(whole);
        *kept = map_key(map_at(&names->kept, printable, strlen(printable), 0));
        names->text_bytes += 2 * ENTRY_BYTES + length + strlen(printable);
    }
    pthread_mutex_unlock(&names->lock);
    return kept ? *kept : OVERFLOW_TEXT;
}

const char *names_text(Names *names, const char *text, size_t length)
{
    return keep(names, &names->texts, text, length, text_copy);
}

const char *names_kernel(Names *names, const char *symbol, size_t length)
{
    return keep(names, &names->kernels, symbol, length, kernel_name);
}

const Stack *names_stack(Names *names, const Frame *frames, size_t depth)
{
    Frame ends[STACK_MOST_FRAMES];
    if (depth == 0)
        return NULL;
    if (depth > STACK_MOST_FRAMES) {
        size_t half = STACK_MOST_FRAMES / 2;
        memcpy(ends, frames, half * sizeof *ends);
        memcpy(ends + half, frames + depth - half, half * sizeof *ends);
        frames = ends;
        depth = STACK_MOST_FRAMES;
    }
    pthread_mutex_lock(&names->lock);
    size_t bytes = depth * sizeof *frames, id = map_count(&names->stacks);
    Stack *stack = map_find(&names->stacks, frames, bytes);
    if (!stack && names->stack_bytes < MOST_STACK_BYTES) {
        stack = map_at(&names->stacks, frames, bytes, sizeof *stack);
        *stack = (Stack){.id = id, .depth = depth, .frames = map_key(stack)};
        names->stack_bytes += ENTRY_BYTES + bytes;
    }
    pthread_mutex_unlock(&names->lock);
    return stack;
}
