#include "cli/csv_option.h"

#include "base/file.h"
#include "diagnose/diagnose.h"
#include "model/anonymize.h"
#include "render/csv.h"

#include <string.h>

bool csv_check(const char *path, const Options *options, Error *error)
{
    if (!path)
        return true;
    if (file_same(path, options->save) || file_same(path, options->html) ||
        file_same(path, options->prometheus))
        return fail(error, "%s is named for two outputs.", path);
    /* `compare --csv *.json` takes the first report for the output's name. */
    if (text_equal(strrchr(path, '.'), ".json"))
        return fail(error, "--csv takes the name of the table to write, not %s.", path);
    return file_check_writable(path, error) && output_spares_inputs(path, options, error);
}

bool csv_write(const char *path, Report *report, const Options *options, Error *error)
{
    if (!path)
        return true;
    bool has_names = options->anonymize && !fact_is_true(report->host, HOST_ANONYMIZED);
    AUTO_REPORT Report *nameless = has_names ? report_anonymized(report) : NULL;
    if (has_names && !nameless)
        return fail(error, "The report could not be anonymized.");
    /* Of one machine's history, only the change has been judged so far. */
    Report *shown = nameless ? nameless : report;
    if (!shown->diagnosis.answer)
        diagnose(shown);
    AUTO_FREE char *table = render_csv(shown);
    return file_write(path, table, strlen(table), error);
}
