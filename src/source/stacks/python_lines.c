#include "source/stacks/python_lines.h"

#include <stdbool.h>

#define NO_LINE_IN_3_10 (-128)
/* The forms of an entry from 3.11 on. Those below ONE_LINE stay on the same line. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NO_LOCATION = 15 };
#define STARTS_ENTRY 0x80

static void add_run(LineRuns *runs, int32_t start, int64_t line)
{
    if (line > 0 && line <= INT32_MAX &&
        (runs->count == 0 || runs->items[runs->count - 1].line != line))
        LIST_ADD(*runs, (LineRun){start, (int32_t)line});
}

/* Pairs of bytes: how far to go, and how the line changes there. */
static void decode_3_9(LineRuns *runs, int64_t line, const uint8_t *table, size_t size)
{
    int32_t start = 0;
    add_run(runs, start, line);
    for (size_t i = 0; i + 1 < size; i += 2) {
        start += table[i];
        line += (int8_t)table[i + 1];
        add_run(runs, start, line);
    }
}

/* Pairs of bytes: a range's length, and how the line changes at its start. */
static void decode_3_10(LineRuns *runs, int64_t line, const uint8_t *table, size_t size)
{
    int32_t start = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        if ((int8_t)table[i + 1] != NO_LINE_IN_3_10) {
            line += (int8_t)table[i + 1];
            add_run(runs, start, line);
        }
        start += table[i];
    }
}

/* Six bits a byte, the lowest first; the seventh says that more follow. The sign is in bit 0. */
static int64_t signed_varint(const uint8_t *bytes, size_t size)
{
    int64_t value = 0;
    for (size_t i = 0; i < size && i < 6; i++) {
        value |= (int64_t)(bytes[i] & 63) << (6 * i);
        if (!(bytes[i] & 64))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* An entry's first byte holds its form and the number of two-byte units that it covers. */
static void decode_locations(LineRuns *runs, int64_t line, const uint8_t *table, size_t size)
{
    int32_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (!(table[i] & STARTS_ENTRY))
            continue;
        int form = table[i] >> 3 & 15;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += signed_varint(table + i + 1, size - i - 1);
        else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_ONE_LINE;
        if (form != FORM_NO_LOCATION)
            add_run(runs, start, line);
        start += 2 * ((table[i] & 7) + 1);
    }
}

LineRuns python_lines_decode(int minor, int32_t first_line, const uint8_t *table, size_t size)
{
    LineRuns runs = {0};
    (minor == 9    ? decode_3_9
     : minor == 10 ? decode_3_10
                   : decode_locations)(&runs, first_line, table, size);
    return runs;
}

int32_t python_line_at(const LineRuns *runs, int64_t offset)
{
    if (runs->count == 0)
        return 0;
    size_t low = 0, high = runs->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (runs->items[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return runs->items[low].line;
}
