#include "source/tracefile/wrapping.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define LONGEST_LINE 512

static bool is_wrapping(const char *line)
{
    /* What a command printed is not among these, so another tool's output is never dropped. */
    static const char *const patterns[] = {"```*", "~~~*", "#*", "//*", "*$*", "*@*[#%]*", "*:"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], line, 0) == 0)
            return true;
    return false;
}

const char *skip_wrapping(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        size_t length = strcspn(text, "{\r\n");
        if (text[length] == '{' || length > LONGEST_LINE)
            return text;
        AUTO_FREE char *line = alloc_checked(strndup(text, length));
        if (!is_wrapping(line))
            return text;
        text += length;
    }
}
