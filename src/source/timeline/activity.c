#include "source/timeline/activity.h"

#include "model/sections/job.h"
#include "source/timeline/places.h"

/* Names further out, such as that of a loop over batches, say nothing of what is under way. */
#define OWN_FRAMES 2

typedef enum { IN_LIBRARY, IN_OWN_CODE, IN_LINE } SignScope;

static const struct {
    SignScope scope;
    const char *activity, *files, *functions;
} signs[] = {
#define LIBRARY(activity, files, functions) {IN_LIBRARY, activity, files, functions},
#define OWN(activity, functions) {IN_OWN_CODE, activity, NULL, functions},
#define LINE(activity, text) {IN_LINE, activity, NULL, text},
#include "source/timeline/activities.def"
#undef LIBRARY
#undef OWN
#undef LINE
};

/* The position of the first sign that fits, or the number of signs. */
static size_t sign_of(Map *known, const Frame *frame)
{
    Frame key = {frame->file, frame->function, .library = frame->library};
    size_t *sign = map_find(known, &key, sizeof key);
    if (sign)
        return *sign;
    sign = map_at(known, &key, sizeof key, sizeof *sign);
    /* A compiler's or a loader's file that is being imported is not at work yet. */
    if (text_equal(frame->function, "<module>"))
        *sign = COUNT_OF(signs);
    for (; *sign < COUNT_OF(signs); ++*sign)
        if (signs[*sign].scope == (frame->library ? IN_LIBRARY : IN_OWN_CODE) &&
            (!signs[*sign].files || text_has_pattern(frame->file, signs[*sign].files)) &&
            (!signs[*sign].functions || text_has_pattern(frame->function, signs[*sign].functions)))
            break;
    return *sign;
}

/* A loader or a compiler that calls back into the job's code still tells what that code is for. A
 * model does not, as it calls all of it. */
static bool counts_further_out(size_t sign)
{
    return sign < COUNT_OF(signs) && !text_equal(signs[sign].activity, ACTIVITY_MODEL) &&
           !text_equal(signs[sign].activity, ACTIVITY_IMPORTING);
}

static Doing read_stack(Map *known, const Stack *stack)
{
    Doing doing = {.place = stack_place(stack)};
    size_t first = COUNT_OF(signs), own_frames = 0;
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
        own_frames += !frame->library;
        size_t sign = sign_of(known, frame);
        bool counts =
            frame->library ? own_frames == 0 || counts_further_out(sign) : own_frames <= OWN_FRAMES;
        if (counts && sign < first) {
            first = sign;
            doing.by_context = own_frames > 0;
        }
        if (own_frames == 0 && frame->kind != FRAME_NATIVE)
            doing.callee = frame;
    }
    doing.activity = first < COUNT_OF(signs) ? signs[first].activity : ACTIVITY_OTHER;
    return doing;
}

Doing activity_of_stack(Map *known, const Stack *stack)
{
    if (!stack)
        return (Doing){.activity = ACTIVITY_OTHER};
    Doing *doing = map_at(known, &stack->id, sizeof stack->id, sizeof *doing);
    if (!doing->activity)
        *doing = read_stack(known, stack);
    return *doing;
}

const char *activity_of_line(const char *source)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].scope == IN_LINE && text_has_pattern(source, signs[i].functions))
            return signs[i].activity;
    return NULL;
}
