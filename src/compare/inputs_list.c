#include "compare/inputs.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool list_folder(char *path, Strings *files, Error *error)
{
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return fail(error, "Cannot read %s: %s.", path, strerror(errno));
    for (FTSENT *entry; files->count <= INPUTS_MAX_FILES && (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        /* FTS_DEFAULT is a pipe, socket or device, on which reading could wait for ever. */
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind != FTS_D && kind != FTS_DP && kind != FTS_DC && kind != FTS_DEFAULT)
            strings_add(files, entry->fts_path);
    }
    return fts_close(walk) == 0 || fail(error, "Cannot read %s: %s.", path, strerror(errno));
}

bool inputs_list(char *const *operands, Strings *files, Error *error)
{
    bool reads_input = false;
    for (; *operands && !failed(error); operands++) {
        struct stat status;
        bool is_input = text_equal(*operands, "-");
        if (is_input && reads_input)
            fail(error, "Standard input can hold only one of the machines.");
        reads_input |= is_input;
        size_t before = files->count;
        if (is_input || stat(*operands, &status) != 0 || !S_ISDIR(status.st_mode))
            strings_add(files, *operands);
        else if (list_folder(*operands, files, error) && files->count == before)
            fail(error, "There are no files in %s.", *operands);
        if (files->count > INPUTS_MAX_FILES)
            fail(error, "There are more files than the limit of %s.",
                 text_figure(INPUTS_MAX_FILES).text);
    }
    return !failed(error);
}
