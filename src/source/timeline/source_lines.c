#include "source/timeline/source_lines.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (16 * MIB)
#define LONGEST_LINE 200

static char **slot_of(SourceLines *lines, const char *file, int line)
{
    AUTO_FREE char *key = text_format("%d:%s", line, file);
    return map_at(&lines->texts, key, strlen(key), sizeof(char *));
}

void source_lines_recall(SourceLines *lines, const json_t *section)
{
    if (member_text(section, "file") && member_text(section, "source"))
        text_assign(slot_of(lines, member_text(section, "file"), member_int(section, "line", 0)),
                    member_text(section, "source"));
    for (size_t i = 0; i < json_array_size(section); i++)
        source_lines_recall(lines, json_array_get(section, i));
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)section, key, member)
        source_lines_recall(lines, member);
}

/* A script may have come through a pipe, which must not be waited for. */
static FILE *open_source(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    bool plain = descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                 (size_t)status.st_size <= LARGEST_FILE;
    FILE *file = plain ? fdopen(descriptor, "r") : NULL;
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

static char *read_line(const char *path, int number)
{
    FILE *file = open_source(path);
    if (!file)
        return NULL;
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; number > 0 && getline(&line, &room, file) > 0;)
        number--;
    fclose(file);
    if (number > 0 || !line)
        return NULL;
    char *text = line + strspn(line, " \t");
    text[strcspn(text, "\r\n")] = '\0';
    text[strnlen(text, LONGEST_LINE)] = '\0';
    return *text ? text_printable(text) : NULL;
}

CodePlace source_lines_place(SourceLines *lines, const Frame *frame, double share)
{
    if (!frame || !frame->file)
        return (CodePlace){.share = NAN};
    if (lines->by_function)
        return (CodePlace){frame->file, frame->function, .share = share};
    char **text = slot_of(lines, frame->file, frame->line);
    if (!*text && lines->reads_files && frame->line > 0)
        *text = read_line(frame->file, frame->line);
    return (CodePlace){frame->file, frame->function, *text, frame->line, share};
}

void source_lines_clear(SourceLines *lines)
{
    FOR_EACH_IN_MAP(char *, text, lines->texts)
        free(*text);
    map_clear(&lines->texts);
}
