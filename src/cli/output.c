/* Standard output and standard error. */
#include "cli/command.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_capable_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

/* The process itself stays in the C locale, so that numbers are always written one way. */
static bool user_reads_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (!locale)
        return false;
    bool utf8 = text_equal(nl_langinfo_l(CODESET, locale), "UTF-8");
    freelocale(locale);
    return utf8;
}

/* 0 for a pipe or a file, so that what is kept does not depend on the window. */
static int terminal_columns(FILE *stream)
{
    int columns;
    struct winsize size;
    if (!isatty(fileno(stream)))
        return 0;
    const char *wanted = getenv("COLUMNS");
    if (wanted && text_to_int(wanted, 1, INT_MAX, &columns))
        return columns;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Page page_for(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");
    return (Page){
        .color = is_capable_terminal(stream) && !(no_color && *no_color),
        .unicode = user_reads_utf8(),
        .columns = terminal_columns(stream),
    };
}

bool page_print(Page *page, FILE *stream, Error *error)
{
    show_progress(NULL);
    bool printed = fputs(text_view(&page->text), stream) != EOF && fflush(stream) == 0;
    if (!printed)
        fail(error, "Cannot write the output: %s.", strerror(errno));
    text_clear(&page->text);
    return printed;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    show_progress(NULL);
    fputs("gpuwhy: ", stderr);
    AUTO_STRINGS Strings lines = strings_split(message, "\n");
    FOR_EACH(line, lines) {
        AUTO_FREE char *safe = text_printable(line);
        fprintf(stderr, "%s\n", safe);
    }
}

void show_progress(const char *step)
{
    static bool showing;
    if ((step || showing) && is_capable_terminal(stderr))
        fprintf(stderr, "\r\033[K%s%s", step ? step : "", step ? "..." : "");
    showing = step != NULL;
}
