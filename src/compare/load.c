#include "compare/load.h"

#include "diagnose/diagnose.h"
#include "model/sections/comparison.h"
#include "source/import/import.h"

Report *machine_load(const char *path, Error *error)
{
    Report *report = import_file(path, error);
    if (!report || !report_is_of_fleet(report))
        return report;
    report_free(report);
    fail(error, "%s is a comparison, not one machine's report; `gpuwhy explain` opens it.", path);
    return NULL;
}

Report *baseline_load(const char *path, Error *error)
{
    Report *report = machine_load(path, error);
    if (report)
        diagnose(report);
    return report;
}
