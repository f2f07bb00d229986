#include "source/tracefile/kineto/kineto.h"

#include "model/sections/program.h"
#include "source/tracefile/bounds.h"
#include "source/tracefile/kineto/frames.h"
#include "source/tracefile/kineto/header.h"
#include "source/tracefile/kineto/products.h"
#include "source/tracefile/kineto/replay.h"
#include "trace/call_kind.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAP_ENTRY_BYTES 112
#define COLLECTOR_SPAN "Python GC"
/* For processes and threads that have only a name; above any that Linux gives. */
#define FIRST_MADE_UP_ID 5000000

typedef struct {
    const char *name;
    Role role;
    OperationKind operation; /* a copy's direction is in its name */
    bool distinctive;        /* no other profiler has this category */
} Category;

static const Category categories[] = {
    {"python_function", ROLE_PYTHON, .distinctive = true},
    {"cpu_op", ROLE_OPERATOR, .distinctive = true},
    {"cuda_runtime", ROLE_CALL, .distinctive = true},
    {"kernel", ROLE_GPU, OPERATION_KERNEL, false},
    {"cuda_driver", ROLE_CALL, .distinctive = true},
    {"gpu_memcpy", ROLE_GPU, OPERATION_LOCAL_COPY, true},
    {"gpu_memset", ROLE_GPU, OPERATION_LOCAL_COPY, true},
    {"user_annotation", ROLE_ANNOTATION, .distinctive = true},
    /* As older versions name them. */
    {"Operator", ROLE_OPERATOR, .distinctive = false},
    {"Runtime", ROLE_CALL, .distinctive = false},
    {"Kernel", ROLE_GPU, OPERATION_KERNEL, false},
    {"Memcpy", ROLE_GPU, OPERATION_LOCAL_COPY, false},
    {"Memset", ROLE_GPU, OPERATION_LOCAL_COPY, false},
};

/* H is the host, D the device, A an array on it and P a peer. */
static const struct {
    const char *part;
    OperationKind kind;
} directions[] = {
    {"HtoD", OPERATION_TO_DEVICE},   {"HtoA", OPERATION_TO_DEVICE}, {"DtoH", OPERATION_FROM_DEVICE},
    {"AtoH", OPERATION_FROM_DEVICE}, {"PtoP", OPERATION_PEER_COPY},
};

/* With the name, all that tells one kind of event from another. */
typedef struct {
    int32_t role, owner; /* a thread's number, or a GPU's index */
    uint32_t stream;
    int32_t shared_bytes;
    int16_t threads, registers, operation, in_graph;
    char name[EVENT_VALUE_BYTES + 1];
} KindKey;

typedef struct {
    RecordKind kind;
    uint32_t number;
} NumberedKind;

struct KinetoReader {
    Timeline *timeline;
    HeldTrace held;
    Map kinds, threads, made_up_ids, products;
    size_t kinds_bytes, operations, untimed_operations;
    KindKey key;
    Indices gpus;
    bool recognised, has_stacks, has_calls;
};

static int id_of(KinetoReader *reader, const ParsedEvent *event, EventKey key)
{
    int64_t number = event_integer(event, key, INT_MIN, INT_MAX, INT64_MAX);
    if (number != INT64_MAX)
        return (int)number;
    const char *name = event_text(event, key);
    int *id = map_at(&reader->made_up_ids, name, strnlen(name, NAME_MAX), sizeof *id);
    return *id = *id ?: FIRST_MADE_UP_ID + (int)map_count(&reader->made_up_ids);
}

static bool describe_host_event(KinetoReader *reader, const ParsedEvent *event, Error *error)
{
    ThreadId id = {id_of(reader, event, KEY_PID), id_of(reader, event, KEY_TID)};
    int32_t *number = map_at(&reader->threads, &id, sizeof id, sizeof *number);
    if (map_count(&reader->threads) > reader->held.threads.count) {
        *number = (int32_t)reader->held.threads.count;
        LIST_ADD(reader->held.threads, id);
    }
    KindKey *key = &reader->key;
    key->owner = *number;
    span_steady_name(event_text(event, KEY_NAME), key->role == ROLE_PYTHON, key->name);
    if (!reader->has_calls)
        reader->held.main_pid = id.pid;
    reader->has_calls |= key->role == ROLE_CALL;
    return *number < TRACE_MOST_THREADS ||
           fail(error, "%s has more threads than the limit of %s.", reader->held.name,
                text_figure(TRACE_MOST_THREADS).text);
}

/* Of a list such as "grid"; 0 if it is missing or beyond `most`. */
static uint64_t product_of(const ParsedEvent *event, EventKey key, uint64_t most)
{
    const char *list = event_text(event, key);
    uint64_t product = *list != '\0';
    for (char *end; *list; list = end + 1)
        if (__builtin_mul_overflow(product, strtoull(list, &end, 10), &product) || *end != ',')
            return 0;
    return product <= most ? product : 0;
}

/* Old traces name the track "stream 7". */
static int64_t trailing_number(const ParsedEvent *event, EventKey key)
{
    const char *text = event_text(event, key), *space = strrchr(text, ' ');
    int number;
    return text_to_int(space ? space + 1 : text, 0, INT_MAX, &number) ? number : 0;
}

static void describe_operation(KindKey *key, const ParsedEvent *event, OperationKind kind)
{
    const char *name = event_text(event, KEY_NAME);
    for (size_t i = 0; kind == OPERATION_LOCAL_COPY && i < COUNT_OF(directions); i++)
        if (strstr(name, directions[i].part))
            kind = directions[i].kind;
    int64_t gpu = event_integer(event, event_has(event, KEY_DEVICE) ? KEY_DEVICE : KEY_FROM_DEVICE,
                                0, INT_MAX, -1);
    int64_t stream = event_integer(event, KEY_STREAM, 0, UINT32_MAX, -1);
    key->owner = (int32_t)(gpu >= 0 ? gpu : trailing_number(event, KEY_PID));
    key->stream = (uint32_t)(stream >= 0 ? stream : trailing_number(event, KEY_TID));
    key->shared_bytes = (int32_t)event_integer(event, KEY_SHARED_MEMORY, 0, INT32_MAX, -1);
    key->threads = (int16_t)product_of(event, KEY_BLOCK, INT16_MAX);
    key->registers = (int16_t)event_integer(event, KEY_THREAD_REGISTERS, 0, INT16_MAX, -1);
    key->operation = (int16_t)kind;
    key->in_graph = event_count(event, KEY_GRAPH_ID) != 0;
    memcpy(key->name, name, strlen(name) + 1);
}

static RecordKind kind_of_key(KinetoReader *reader, const KindKey *key)
{
    Names *names = timeline_names(reader->timeline);
    size_t length = strlen(key->name);
    RecordKind kind = {.role = (Role)key->role, .thread = (uint32_t)key->owner};
    if (kind.role == ROLE_GPU) {
        bool kernel = key->operation == OPERATION_KERNEL;
        indices_add_once(&reader->gpus, key->owner);
        /* It holds the device's index until the devices are known. */
        kind.operation = (GpuOperation){
            .name = kernel ? names_kernel(names, key->name, length) : NULL,
            .gpu = key->owner,
            .stream = key->stream,
            .shared_bytes = key->shared_bytes,
            .threads = key->threads,
            .registers = key->registers,
            .kind = (uint8_t)key->operation,
            .pageable = !kernel && strstr(key->name, "Pageable"),
            .in_graph = key->in_graph,
        };
    } else if (kind.role == ROLE_CALL) {
        kind.call =
            (HostCall){.name = names_text(names, key->name, length), .kind = call_kind(key->name)};
    } else {
        kind.frame = span_frame(names, key->name, kind.role == ROLE_PYTHON);
        kind.collects = text_equal(key->name, COLLECTOR_SPAN);
    }
    return kind;
}

static const NumberedKind *find_kind(KinetoReader *reader, Error *error)
{
    KindKey *key = &reader->key;
    size_t size = offsetof(KindKey, name) + strlen(key->name);
    NumberedKind *found = map_find(&reader->kinds, key, size);
    if (found)
        return found;
    /* Annotations may be named after each request; they must not crowd out the rest. */
    if (key->role == ROLE_ANNOTATION && reader->kinds_bytes > TRACE_MOST_KINDS_BYTES / 2 &&
        !text_equal(key->name, "(other)")) {
        memcpy(key->name, "(other)", sizeof "(other)");
        return find_kind(reader, error);
    }
    reader->kinds_bytes += MAP_ENTRY_BYTES + size + sizeof *found;
    if (reader->kinds_bytes > TRACE_MOST_KINDS_BYTES) {
        fail(error, "%s has more different names than fit the limit of %s.", reader->held.name,
             text_bytes(TRACE_MOST_KINDS_BYTES).text);
        return NULL;
    }
    found = map_at(&reader->kinds, key, size, sizeof *found);
    *found = (NumberedKind){kind_of_key(reader, key), (uint32_t)reader->held.kinds.count};
    LIST_ADD(reader->held.kinds, (const RecordKind *)&found->kind);
    if (reader->gpus.count <= TRACE_MOST_GPUS)
        return found;
    fail(error, "%s has more GPUs than the limit of %d.", reader->held.name, TRACE_MOST_GPUS);
    return NULL;
}

static const Category *category_of(const ParsedEvent *event)
{
    static const Category before_kineto = {"", ROLE_OPERATOR, .distinctive = true};
    static const Category collector = {"", ROLE_PYTHON, .distinctive = false};
    const char *name = event_text(event, KEY_CATEGORY);
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (*categories[i].name == *name && strcmp(categories[i].name, name) == 0)
            return &categories[i];
    if (text_equal(event_text(event, KEY_NAME), COLLECTOR_SPAN))
        return &collector;
    return text_equal(event_text(event, KEY_PID), "CPU functions") ? &before_kineto : NULL;
}

bool kineto_take(KinetoReader *reader, const ParsedEvent *event, Error *error)
{
    const Category *category = *event_text(event, KEY_PHASE) == 'X' ? category_of(event) : NULL;
    Record record = {.size = reader->held.records.count};
    if (!category)
        return true;
    Role role = category->role;
    /* CUPTI gives the time 0 to what it could not time. */
    bool timed = event_span(event, &record.start, &record.end) && record.end > 0;
    if (role == ROLE_GPU)
        ++*(timed ? &reader->operations : &reader->untimed_operations);
    if (!timed)
        return true;
    reader->recognised |= category->distinctive || event_has(event, KEY_CORRELATION) ||
                          text_starts_with(event_text(event, KEY_NAME), "aten::");
    reader->has_stacks |= role == ROLE_PYTHON && category->distinctive;
    if (role == ROLE_OPERATOR)
        products_count(&reader->products, event);
    if (role < ROLE_CALL && record.start == record.end)
        return true;

    memset(&reader->key, 0, offsetof(KindKey, name));
    reader->key.role = (int32_t)role;
    if (role == ROLE_GPU) {
        describe_operation(&reader->key, event, category->operation);
        record.size = category->operation == OPERATION_KERNEL
                          ? product_of(event, KEY_GRID, INT64_MAX)
                          : event_count(event, KEY_BYTES);
    } else if (!describe_host_event(reader, event, error)) {
        return false;
    }
    const NumberedKind *found = find_kind(reader, error);
    if (!found || (role == ROLE_CALL && found->kind.call.kind == CALL_OTHER))
        return found;
    if (reader->held.records.count == TRACE_MOST_EVENTS)
        return fail(error, "%s has more events than the limit of %s; profile fewer steps.",
                    reader->held.name, text_figure(TRACE_MOST_EVENTS).text);
    record.kind = found->number;
    record.role = role;
    record.correlation = (uint32_t)event_count(event, KEY_CORRELATION);
    records_add(&reader->held.records, record);
    return true;
}

static void add_devices(KinetoReader *reader, const json_t *header, Report *report)
{
    AUTO_INDICES Indices numbers = {0};
    indices_sort(&reader->gpus);
    FOR_EACH(index, reader->gpus) {
        AUTO_FREE char *key = text_format("%d", index);
        const Device *device = header_add_device(header, index, report);
        LIST_ADD(numbers, timeline_gpu(reader->timeline, key, device->name));
    }
    FOR_EACH_IN_MAP(NumberedKind, found, reader->kinds)
        for (size_t i = 0; found->kind.role == ROLE_GPU && i < numbers.count; i++)
            if (reader->gpus.items[i] == found->kind.operation.gpu) {
                found->kind.operation.gpu = numbers.items[i];
                break;
            }
}

Report *kineto_finish(KinetoReader *reader, const json_t *header, int64_t *started, Error *error)
{
    if (!reader->recognised && !header_is_kinetos(header)) {
        fail(error,
             "%s is a trace, but shows no sign of PyTorch's profiler or of `gpuwhy run --trace`, "
             "whose traces gpuwhy reads.",
             reader->held.name);
        return NULL;
    }
    Report *report = report_new("explain");
    add_devices(reader, header, report);
    report_mark_origins(report, (Origin){.kind = ORIGIN_PASTE, .tool = KINETO_FORMAT});
    json_t *program = report_section(report, SECTION_PROGRAM);
    member_set_text(program, "profiler", "pytorch");
    member_set_flag(program, "profiler_stacks", reader->has_stacks);
    member_append(program, "libraries", json_pack("{ss}", "name", "torch"));
    member_set_number(program, PROGRAM_RECORDS, (double)reader->operations);
    member_set_number(program, PROGRAM_LOST_RECORDS, (double)reader->untimed_operations);
    header_record_rank(header, program);
    member_set(program, "products", products_to_json(&reader->products));
    if (held_trace_replay(&reader->held, reader->timeline, started, error))
        return report;
    report_free(report);
    return NULL;
}

KinetoReader *kineto_new(Timeline *timeline, const char *name)
{
    KinetoReader *reader = alloc_zeroed(1, sizeof *reader);
    reader->timeline = timeline;
    reader->held.name = name;
    reader->held.main_pid = FIRST_MADE_UP_ID;
    return reader;
}

void kineto_free(KinetoReader *reader)
{
    records_clear(&reader->held.records);
    free(reader->held.kinds.items);
    free(reader->held.threads.items);
    map_clear(&reader->kinds);
    map_clear(&reader->threads);
    map_clear(&reader->made_up_ids);
    map_clear(&reader->products);
    indices_clear(&reader->gpus);
    free(reader);
}
