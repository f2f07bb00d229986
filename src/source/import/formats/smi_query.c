/* nvidia-smi -q, its -d excerpts, and what grep leaves of them. Indentation may be lost, so a key
 * is placed by the last title above it. */
#include "source/import/format.h"
#include "source/import/formats/smi_values.h"

#include <stdlib.h>
#include <string.h>

typedef enum { ECC_NONE, ECC_VOLATILE, ECC_AGGREGATE } EccPeriod;

typedef struct {
    ToolOutput *output;
    LIST(GpuReading *) gpus;
    GpuReading *gpu;
    bool headed; /* it has a "GPU 0000:..." line of its own */
    Word section;
    EccPeriod ecc_period;
    bool in_slice; /* a MIG device's own figures stand before its card's */
    json_t *process;
    int mig_instance;
    LIST(const SmiField *) taken; /* where no GPU is named, a repeated key begins the next */
    bool in_full_listing;
    int attached;
    bool open; /* the paste ends within the current value */
} SmiQuery;

typedef struct {
    Word key;
    const char *value;
} SmiQueryPair;

/* nvidia-smi puts a space before its colons, and other tools do not. Where a person has tidied
 * that away, the value must be one that only nvidia-smi prints so. */
static bool is_distinct_value(const char *value)
{
    double number;
    const char *unit = scan(value, " %f ", &number);
    return scan(value, " Active") || scan(value, " Not Active") || scan(unit, "x$") ||
           scan(unit, "W$") || scan(unit, "C$") || scan(unit, "MHz$");
}

static bool split_pair(const char *line, SmiQueryPair *pair)
{
    const char *colon = strchr(line, ':');
    if (!colon || colon == line || (colon[-1] != ' ' && !is_distinct_value(colon + 1)))
        return false;
    *pair = (SmiQueryPair){word_between(line, colon), colon + 1 + (colon[1] == ' ')};
    return true;
}

static bool is_gpu_heading(const char *line)
{
    int number;
    return scan(line, "GPU %x:%x:%x.%d$", &number, &number, &number, &number);
}

static bool is_banner(const char *line)
{
    return line[0] == '=' && strstr(line, "NVSMI LOG");
}

/* Other tools print these too. */
static bool is_common(const SmiField *field)
{
    return field->kind == VALUE_VERSION || field->kind == VALUE_TEXT ||
           text_equal(field->key, "Idle");
}

static bool starts(const Cursor *cursor)
{
    const char *line = cursor_line(cursor, 0);
    SmiQueryPair pair;
    if (split_pair(line, &pair)) {
        const SmiField *field = smi_field_with_key(NULL, pair.key.text);
        return (field && !is_common(field)) || scan(line, "Attached GPUs :") ||
               scan(line, "DRAM Uncorrectable :");
    }
    if (is_banner(line) || is_gpu_heading(line) || scan(line, "Clocks Throttle Reasons$") ||
        scan(line, "Clocks Event Reasons$"))
        return true;
    const char *next = cursor_line(cursor, 1);
    if (scan(line, "ECC Errors$") || scan(line, "Volatile$"))
        return scan(next, "Volatile$") || scan(next, "SRAM ") || scan(next, "Single Bit$");
    return split_pair(next, &pair) && smi_is_section(line);
}

static void begin_gpu(SmiQuery *query)
{
    query->gpu = smi_new_gpu(NUMBERED_BY_NOBODY, NO_NUMBER);
    LIST_ADD(query->gpus, query->gpu);

    query->output->cut_short |= query->in_full_listing;
    query->taken.count = 0;
    query->headed = query->in_slice = query->in_full_listing = false;
    query->process = NULL;
    query->mig_instance = NO_NUMBER;
}

static void take_title(SmiQuery *query, const char *title)
{
    /* These stand between a section's title and its keys. */
    if (scan(title, "GPU Ceiling Power Limit$") || scan(title, "GPU Base Power$"))
        return;
    query->section = word_of(title);
    if (scan(title, "Volatile$") || scan(title, "Aggregate$"))
        query->ecc_period = *title == 'V' ? ECC_VOLATILE : ECC_AGGREGATE;
    else if (!scan(title, "Single Bit$") && !scan(title, "Double Bit$"))
        query->ecc_period = ECC_NONE;
    if (scan(title, "MIG Device$"))
        query->in_slice = true;
    if (scan(title, "Processes$"))
        fact_append(query->gpu->facts, FACT_PROCESSES, NULL);
    if (scan(title, "Max Clocks$"))
        query->in_full_listing = false;
}

static bool take_ecc_count(SmiQuery *query, const SmiQueryPair *pair)
{
    const char *key = pair->key.text;
    bool total = scan(key, "Total$"), by_memory = scan(key, "SRAM ") || scan(key, "DRAM ");
    bool corrected = total ? scan(query->section.text, "Single Bit$") != NULL
                           : by_memory && strstr(key, " Correctable");
    bool uncorrected = total ? scan(query->section.text, "Double Bit$") != NULL
                             : by_memory && strstr(key, " Uncorrectable");
    if (!corrected && !uncorrected)
        return false;
    /* Without its title, a count may be the lifetime's, which is the milder reading. */
    FactId fact = query->ecc_period != ECC_VOLATILE
                      ? (uncorrected ? FACT_ECC_UNCORRECTED_LIFETIME : FACT_NONE)
                  : corrected ? FACT_ECC_CORRECTED
                              : FACT_ECC_UNCORRECTED;
    double count;
    if (fact && !query->in_slice && scan(pair->value, "%f", &count)) {
        double earlier = fact_number(query->gpu->facts, fact);
        fact_set_number(query->gpu->facts, fact, count + (known(earlier) ? earlier : 0));
    }
    return true;
}

static bool take_process(SmiQuery *query, const SmiQueryPair *pair)
{
    const char *key = pair->key.text;
    int number;
    double mebibytes;
    if (scan(key, "Processes$") && scan(pair->value, "None")) {
        fact_append(query->gpu->facts, FACT_PROCESSES, NULL);
    } else if (scan(key, "GPU instance ID$")) {
        query->mig_instance = scan(pair->value, "%d", &number) ? number : NO_NUMBER;
    } else if (scan(key, "Process ID$") && scan(pair->value, "%d", &number)) {
        query->process = smi_add_process(query->gpu, number);
        /* Until its type is seen, it is not counted as a program that computes. */
        smi_set_process_type(query->process, "G");
        if (query->mig_instance != NO_NUMBER)
            member_set_number(query->process, "mig_instance", query->mig_instance);
    } else if (query->process && scan(key, "Type$")) {
        if (!scan(pair->value, "C$") || !query->open)
            smi_set_process_type(query->process, pair->value);
    } else if (query->process && scan(key, "Name$")) {
        member_set_text(query->process, "process_name", pair->value);
    } else if (query->process && scan(key, "Used GPU Memory$") &&
               scan(pair->value, "%f MiB", &mebibytes)) {
        member_set_number(query->process, "memory_bytes", mebibytes * (double)MIB);
    } else {
        return false;
    }
    return true;
}

static bool take_slice(SmiQuery *query, const SmiQueryPair *pair)
{
    Facts *facts = query->gpu->facts;
    const char *key = pair->key.text;
    json_t *slices = fact_get(facts, FACT_MIG_INSTANCES);
    json_t *slice = json_array_get(slices, json_array_size(slices) - 1);
    bool in_memory = scan(query->section.text, "FB Memory Usage$");
    double number;
    if (scan(key, "Index$")) {
        fact_append(facts, FACT_MIG_INSTANCES, json_object());
        fact_set_flag(facts, FACT_MIG_ENABLED, true);
    } else if (slice && scan(key, "Multiprocessor count$") && !query->open &&
               scan(pair->value, "%f", &number)) {
        member_set_number(slice, "sm_count", number);
    } else if (in_memory && scan(key, "Total$") && slice && !member_known(slice, "memory_bytes")) {
        if (scan(pair->value, "%f MiB", &number))
            member_set_number(slice, "memory_bytes", number * (double)MIB);
    } else if ((in_memory && scan(key, "Total$")) || smi_field_with_key(NULL, key) ||
               scan(key, "Accounting Mode$")) {
        query->in_slice = false;
    }
    return query->in_slice;
}

static bool was_taken(const SmiQuery *query, const SmiField *field)
{
    FOR_EACH(taken, query->taken)
        if (taken == field)
            return true;
    return false;
}

static bool take_field(SmiQuery *query, const SmiQueryPair *pair)
{
    const char *section = query->section.text;
    const SmiField *field = smi_field_with_key(section, pair->key.text);
    if (!field)
        return false;
    /* A module's power includes its CPU's, and the memory's is only a part. */
    if (text_equal(field->unit, "W") && (scan(section, "Module ") || scan(section, "GPU Memory ")))
        return true;
    bool counter = field->kind == VALUE_REASON && is_digit(*pair->value);
    bool counts =
        !query->headed && !counter && field->kind != VALUE_VERSION && !scan(pair->value, "N/A");
    if (counts && was_taken(query, field))
        begin_gpu(query);
    if (counts)
        LIST_ADD(query->taken, field);
    if (!smi_take(field, pair->value, query->open, query->gpu, query->output) && query->open &&
        !scan(pair->value, "N/A") && !fact_known(query->gpu->facts, FACT_DRIVER_ERROR))
        query->output->cut_short = true;
    return true;
}

/* A mail program moves the end of a long value to the next line. */
static Word unwrap(Cursor *cursor, const SmiQueryPair *pair)
{
    const char *next = cursor_line(cursor, 1);
    const char *after = cursor_line(cursor, 2);
    bool name_goes_on = scan(pair->key.text, "Product Name$") && is_letter(*next) &&
                        (scan(after, "Product Brand :") || scan(after, "GPU UUID :"));
    bool goes_on = !*pair->value || scan(pair->value, "Not$") || name_goes_on;
    if (!goes_on || !*next || strstr(next, " :"))
        return word_of(pair->value);
    cursor->at++;
    AUTO_FREE char *value = text_format("%s %s", word_of(pair->value).text, word_of(next).text);
    return word_of(value);
}

static void take_pair(SmiQuery *query, Cursor *cursor, const SmiQueryPair *as_wrapped)
{
    Word value = unwrap(cursor, as_wrapped);
    const SmiQueryPair *pair = &(SmiQueryPair){as_wrapped->key, value.text};
    query->open = cursor_is_open(cursor);
    if (scan(pair->key.text, "Attached GPUs$")) {
        scan(pair->value, "%d", &query->attached);
        return;
    }
    query->in_full_listing |= scan(pair->key.text, "Minor Number$") != NULL;
    if (!(query->in_slice && take_slice(query, pair)) && !take_field(query, pair) &&
        !take_ecc_count(query, pair))
        take_process(query, pair);
}

static bool has_readings(const GpuReading *gpu)
{
    bool any = gpu->name || gpu->bus_id || gpu->uuid || json_object_size(gpu->facts) > 1;
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        any |= gpu->readings[reason] > 0;
    return any;
}

/* -q prints no index, but lists the GPUs in the order of their indices. */
static void hand_over(SmiQuery *query)
{
    ToolOutput *output = query->output;
    int count = 0, chosen = NO_NUMBER, position = 0;
    FOR_EACH(gpu, query->gpus)
        count += has_readings(gpu);
    const char *selection = command_line_option(&output->command, "-i");
    selection = selection ? selection : command_line_option(&output->command, "--id");
    const char *rest = scan(selection, "%d", &chosen);
    bool by_index = rest && (!*rest || *rest == ' ') && count == 1 && chosen < REPORT_MAX_DEVICES;
    FOR_EACH(gpu, query->gpus) {
        if (!has_readings(gpu)) {
            gpu_reading_free(gpu);
            continue;
        }
        if (by_index || count == query->attached) {
            gpu->numbering = NUMBERED_BY_SMI;
            gpu->number = by_index ? chosen : position;
        } else if (!gpu->bus_id && !gpu->uuid) {
            gpu->numbering = NUMBERED_BY_POSITION;
            gpu->number = count > MOST_UNNAMED_GPUS ? 0 : position;
        }
        position++;
        output_add_gpu(output, gpu);
    }
    if (query->attached > output->gpus_attached)
        output->gpus_attached = query->attached;
}

static void read_query(Cursor *cursor, ToolOutput *output)
{
    SmiQuery query = {.output = output};
    const char *first_heading = NULL; /* the next listing repeats it */
    begin_gpu(&query);
    for (size_t start = cursor->at; !cursor_done(cursor) && !output->too_many_gpus;) {
        const char *line = cursor_line(cursor, 0);
        SmiQueryPair pair;
        if ((is_banner(line) && cursor->at > start) || text_equal(line, first_heading))
            break;
        if (is_gpu_heading(line)) {
            first_heading = first_heading ? first_heading : line;
            begin_gpu(&query);
            query.headed = true;
            query.section = (Word){0};
            gpu_reading_set_bus_id(query.gpu, scan(line, "GPU "));
        } else if (split_pair(line, &pair)) {
            take_pair(&query, cursor, &pair);
        } else {
            if (!cursor_skip(cursor))
                break;
            take_title(&query, line);
            output->cut_short |= cursor->open_end && cursor_done(cursor) && smi_begins_key(line);
            continue;
        }
        cursor->at++;
    }
    output->cut_short |= query.in_full_listing;
    hand_over(&query);
    free(query.gpus.items);
    free(query.taken.items);
}

const Format smi_query_format = {
    .name = "nvidia-smi -q",
    .shows_state = true,
    .starts = starts,
    .read = read_query,
};
