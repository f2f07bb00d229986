/* nvbandwidth's text output. */
#include "source/import/formats/nvbandwidth.h"

#include <string.h>

/* It has about fifty test cases, and a few print three tables. */
#define MOST_TABLES 128

static bool is_banner(const char *line)
{
    return scan(line, "nvbandwidth Version");
}

static bool read_test_name(const char *line, Word *name)
{
    return scan(line, "Running %w$", name) && strchr(name->text, '_') &&
           name->text[strlen(name->text) - 1] == '.';
}

static bool is_description(const char *line)
{
    return (scan(line, "memcpy ") || scan(line, "memory latency ") ||
            scan(line, "Device to Device Latency ")) &&
           strstr(line, "(column)");
}

static bool starts(const Cursor *cursor)
{
    const char *line = cursor_line(cursor, 0);
    Word name;
    int number;
    return is_banner(line) || is_description(line) ||
           (read_test_name(line, &name) && is_description(cursor_line(cursor, 1))) ||
           (scan(line, "Device %d: ", &number) &&
            scan(strrchr(line, '('), "(%x:%x:%x)$", &number, &number, &number));
}

typedef struct {
    Word name;           /* of the test case that is running */
    Strings tables_seen; /* one that repeats begins another run */
} NvbandwidthRun;

/* False, with the cursor unmoved, where the next run begins. */
static bool take_table(NvbandwidthRun *run, Cursor *cursor, ToolOutput *output)
{
    size_t start = cursor->at;
    Word description = word_of(cursor_line(cursor, 0)), summed;
    cursor->at++;
    AUTO_GRID Grid grid = {0};
    grid_read(cursor, false, &grid, output);
    /* The sum below a table names it too, which serves where the paste begins late. */
    const char *name = scan(cursor_line(cursor, 0), "SUM %w", &summed) && !*run->name.text &&
                               !cursor_is_open(cursor)
                           ? summed.text
                           : run->name.text;
    AUTO_FREE char *key = text_format("%s %s", name, description.text);
    if (strings_contain(&run->tables_seen, key) || run->tables_seen.count == MOST_TABLES) {
        cursor->at = start - (*run->name.text && read_test_name(cursor->lines[start - 1], &summed));
        return false;
    }
    strings_add(&run->tables_seen, key);
    output->cut_short |= grid.cells.count == 0;
    if (!output->too_many_gpus)
        nvbandwidth_record(name, description.text, &grid, output);
    /* Only the tables of one direction have another after them under the same name. */
    if (!strstr(description.text, "Read") && !strstr(description.text, "Write"))
        run->name = (Word){0};
    return true;
}

static bool take_line(NvbandwidthRun *run, Cursor *cursor, ToolOutput *output)
{
    const char *line = cursor_line(cursor, 0);
    bool begun = run->tables_seen.count > 0;
    Word word;
    if (is_description(line))
        return take_table(run, cursor, output);
    if (is_banner(line) && (begun || output->gpus.count > 0))
        return false;
    if (read_test_name(line, &word)) {
        run->name = word;
        output->cut_short |= !*cursor_line(cursor, 1);
    } else if (scan(line, "Driver Version: %w", &word) && !cursor_is_open(cursor)) {
        fact_set_text(output->part->host, HOST_DRIVER_VERSION, word.text);
    } else if (scan(line, "Invalid value when checking the pattern")) {
        if (output->part->incidents.count == 0)
            report_incident(output->part, INCIDENT_WRONG_DATA, NO_DEVICE, "copy",
                            "nvbandwidth's own check found wrong values after a copy.")
                ->advice = text_copy("Trust no result from these GPUs yet. If only copies between "
                                     "GPUs fail, check the IOMMU, ACS and the fabric manager.");
    } else if (begun && scan(line, "Device ") && starts(cursor)) {
        return false;
    } else if (begun || cursor_is_open(cursor) ||
               !nvbandwidth_take_device(scan(line, "Device "), output)) {
        return cursor_skip(cursor);
    }
    cursor->at++;
    return true;
}

static void read_nvbandwidth(Cursor *cursor, ToolOutput *output)
{
    NvbandwidthRun run = {0};
    while (!cursor_done(cursor) && !output->too_many_gpus && take_line(&run, cursor, output))
        continue;
    output->cut_short |= run.tables_seen.count == 0;
    strings_clear(&run.tables_seen);
}

const Format nvbandwidth_format = {
    .name = "nvbandwidth",
    .initials = "nmDR",
    .starts = starts,
    .read = read_nvbandwidth,
};
