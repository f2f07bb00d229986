#include "support/unit.h"

#include "base/file.h"
#include "model/json.h"

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line)
{
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %g, not %g within %g\n", what, value, expected, tolerance);
    _fail(file, line);
}

void check_mentions(const char *text, const char *part, const char *file, int line)
{
    if (text_contains(text, part))
        return;
    print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(nothing)");
    _fail(file, line);
}

Report *fixture_report(const char *relative_path)
{
    AUTO_FREE char *path = text_format("%s/%s", FIXTURES, relative_path);
    AUTO_TEXT Text content = {0};
    Error error = {0};
    Report *report = file_read(path, &content, &error)
                         ? report_from_text(text_view(&content), content.length, &error)
                         : NULL;
    assert_string_equal(error.message, "");
    return report;
}
