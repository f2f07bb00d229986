#include "source/tracefile/parse.h"

#include "model/members.h"
#include "source/tracefile/bounds.h"
#include "source/tracefile/mend.h"
#include "source/tracefile/wrapping.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define EVENTS_MEMBER "traceEvents"

typedef struct {
    TraceWalk *walk;
    const char *name;
    Error *error;
    int depth;   /* of the lists and objects that are open */
    bool closed; /* the outermost one */

    bool events_follow;
    int events_depth; /* within the list of events, or 0 outside it */
    bool in_arguments;
    EventKey key;
    int key_depth;
    ParsedEvent event;

    const char *member; /* the wanted one that is being built, or NULL */
    json_t *open[TRACE_MOST_NESTING + 1];
    char *member_key;
    size_t member_values, member_bytes;
} Parser;

static bool is_named(const char *name, const unsigned char *text, size_t length)
{
    return strlen(name) == length && memcmp(name, text, length) == 0;
}

static char *copy_of(const void *text, size_t length)
{
    return alloc_checked(strndup(text, length));
}

/* Takes over `value`. What is open stands in `open`, which owns the outermost. */
static bool build(Parser *parser, json_t *value, size_t bytes)
{
    json_t *parent = parser->open[parser->depth];
    bool opens = json_is_array(value) || json_is_object(value);
    if (opens)
        parser->open[parser->depth + 1] = value;
    if (json_is_array(parent))
        json_array_append_new(parent, value);
    else if (parent)
        member_set(parent, parser->member_key, value);
    else if (!opens)
        member_set(parser->walk->header, parser->member, value);
    parser->member_bytes += bytes;
    return (++parser->member_values <= TRACE_MOST_HEADER_VALUES &&
            parser->member_bytes <= TRACE_MOST_HEADER_BYTES) ||
           fail(parser->error, "%s has more beside its events than the limit of %s values or %s.",
                parser->name, text_figure(TRACE_MOST_HEADER_VALUES).text,
                text_bytes(TRACE_MOST_HEADER_BYTES).text);
}

static int take_value(Parser *parser, const void *text, size_t length)
{
    if (parser->key == EVENT_KEY_COUNT)
        return true;
    event_append(&parser->event, parser->key, text, length);
    if (parser->depth > parser->key_depth)
        event_append(&parser->event, parser->key, ",", 1);
    return true;
}

static int on_null(void *context)
{
    Parser *parser = context;
    return !parser->member || build(parser, json_null(), 0);
}

static int on_flag(void *context, int flag)
{
    Parser *parser = context;
    const char *text = flag ? "true" : "false";
    return parser->member ? build(parser, json_boolean(flag), 0)
                          : take_value(parser, text, strlen(text));
}

static int on_number(void *context, const char *text, size_t length)
{
    Parser *parser = context;
    /* A tool that holds every number as a double writes 7 as 7.0. */
    if (length > 2 && text[length - 2] == '.' && text[length - 1] == '0')
        length -= 2;
    if (!parser->member)
        return take_value(parser, text, length);
    return build(parser, json_loadb(text, length, JSON_DECODE_ANY, NULL) ?: json_null(), 0);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    Parser *parser = context;
    if (!parser->member)
        return take_value(parser, text, length);
    AUTO_FREE char *copy = copy_of(text, length);
    return build(parser, value_of_text(copy), length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    Parser *parser = context;
    if (parser->events_depth) {
        int level = parser->depth - parser->events_depth;
        if (level == 1)
            parser->in_arguments = is_named("args", text, length);
        parser->key = level == 1 || (level == 2 && parser->in_arguments)
                          ? event_key((const char *)text, length, level == 2)
                          : EVENT_KEY_COUNT;
        parser->key_depth = parser->depth;
        if (parser->key != EVENT_KEY_COUNT)
            parser->event.present &= ~(UINT64_C(1) << parser->key);
    } else if (parser->depth == 1) {
        parser->events_follow = is_named(EVENTS_MEMBER, text, length);
        const char *const *wanted = parser->walk->wanted;
        while (*wanted && !is_named(*wanted, text, length))
            wanted++;
        parser->member = *wanted;
    } else if (parser->member) {
        AUTO_FREE char *copy = copy_of(text, length);
        free(parser->member_key);
        parser->member_key = text_printable(copy);
        parser->member_bytes += length;
    }
    return true;
}

static int open_nested(Parser *parser, json_t *(*create)(void))
{
    if (parser->depth == TRACE_MOST_NESTING)
        return fail(parser->error, "%s is nested deeper than the limit of %d levels.", parser->name,
                    TRACE_MOST_NESTING);
    bool sound = !parser->member || build(parser, create(), 0);
    parser->depth++;
    return sound;
}

static int close_nested(Parser *parser)
{
    if (parser->member && parser->depth == 2)
        member_set(parser->walk->header, parser->member, parser->open[2]);
    parser->open[parser->depth--] = NULL;
    parser->closed = parser->depth == 0;
    return true;
}

static int on_object(void *context)
{
    Parser *parser = context;
    if (parser->depth == parser->events_depth)
        parser->event.present = 0;
    return open_nested(parser, json_object);
}

static int on_object_end(void *context)
{
    Parser *parser = context;
    close_nested(parser);
    parser->key = EVENT_KEY_COUNT;
    if (!parser->events_depth || parser->depth != parser->events_depth)
        return true;
    parser->in_arguments = false;
    return parser->walk->take(parser->walk->context, &parser->event, parser->error);
}

static int on_list(void *context)
{
    Parser *parser = context;
    if (parser->depth == 0 || (parser->depth == 1 && parser->events_follow))
        parser->events_depth = parser->depth + 1;
    return open_nested(parser, json_array);
}

static int on_list_end(void *context)
{
    Parser *parser = context;
    if (parser->depth == parser->events_depth)
        parser->events_depth = 0;
    close_nested(parser);
    if (parser->key != EVENT_KEY_COUNT && parser->depth > parser->key_depth)
        event_append(&parser->event, parser->key, ";", 1);
    return true;
}

static size_t count_lines(const char *text, size_t length)
{
    size_t lines = 0;
    for (const char *end = text + length; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        lines++;
    return lines;
}

/* Returns the number of lines. */
static size_t drop_wrapping(TraceBytes *bytes)
{
    const char *start = text_view(&bytes->head) + bytes->head_given;
    size_t length = (size_t)(skip_wrapping(start) - start);
    bytes->head_given += length;
    return count_lines(start, length);
}

static void feed(Parser *parser, yajl_handle handle, TraceBytes *bytes)
{
    AUTO_FREE char *mended = alloc_resize(NULL, MENDED_ROOM(TRACE_PIECE_BYTES), 1);
    Mender mender = {0};
    const char *piece;
    size_t line = 1 + drop_wrapping(bytes);
    AUTO_TEXT Text tail = {0};
    for (size_t length; !failed(parser->error) && tail.length <= TRACE_LONGEST_VALUE &&
                        (length = trace_bytes_next(bytes, &piece, parser->error));) {
        length = mend_json(&mender, piece, length, mended);
        if (mender.longest > TRACE_LONGEST_VALUE) {
            fail(parser->error, "%s has a value longer than the limit of %s.", parser->name,
                 text_bytes(TRACE_LONGEST_VALUE).text);
        } else if (yajl_parse(handle, (unsigned char *)mended, length) == yajl_status_error) {
            size_t sound = yajl_get_bytes_consumed(handle);
            char *cause = alloc_checked(yajl_get_error(handle, false, NULL, 0));
            fail(parser->error, "%s: The trace is damaged at line %zu: %.*s.", parser->name,
                 line + count_lines(mended, sound < length ? sound : length),
                 (int)strcspn(cause, ".\n"), cause);
            yajl_free_error(handle, (unsigned char *)cause);
        } else if (parser->closed) {
            size_t used = yajl_get_bytes_consumed(handle);
            text_add_bytes(&tail, mended + used, length - used);
            length = used;
        }
        line += count_lines(mended, length);
    }
    const char *after = text_view(&tail), *other = skip_wrapping(after);
    if (*other || tail.length > TRACE_LONGEST_VALUE)
        fail(parser->error,
             "%s has other text after the trace, from line %zu. Give that as a file of its own.",
             parser->name, line + count_lines(after, (size_t)(other - after)));
}

bool trace_parse(TraceBytes *bytes, TraceWalk *walk, Error *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_flag,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_list_end,
    };
    AUTO_FREE Parser *parser = alloc_zeroed(1, sizeof *parser);
    parser->walk = walk;
    parser->name = bytes->name;
    parser->error = error;
    parser->key = EVENT_KEY_COUNT;
    yajl_handle handle = alloc_checked(yajl_alloc(&callbacks, NULL, parser));
    /* Names are made printable where they are kept. */
    if (yajl_config(handle, yajl_dont_validate_strings, 1) &&
        yajl_config(handle, yajl_allow_trailing_garbage, 1))
        feed(parser, handle, bytes);
    else
        fail(error, "Cannot read %s: yajl refuses its settings.", bytes->name);
    yajl_free(handle);
    walk->cut_short = !parser->closed || bytes->cut_short;
    json_decref(parser->open[2]);
    free(parser->member_key);
    return !failed(error);
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool has_member(const char *head, const char *quoted)
{
    const char *found = strstr(head, quoted);
    return found && *skip_space(found + strlen(quoted)) == ':';
}

bool trace_recognize(const char *head)
{
    head = skip_wrapping(head);
    if (*head == '[')
        return *skip_space(head + 1) == '{' && has_member(head, "\"ph\"");
    /* Kineto's lists of devices and ranks come first, and may be all that there is in the head. */
    return *head == '{' &&
           (has_member(head, "\"" EVENTS_MEMBER "\"") ||
            (has_member(head, "\"schemaVersion\"") && (has_member(head, "\"deviceProperties\"") ||
                                                       has_member(head, "\"distributedInfo\""))));
}
