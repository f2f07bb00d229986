#include "diagnose/fleet/wording.h"

#include "diagnose/fleet/figures.h"

#include <string.h>

ShortText counted(size_t count)
{
    ShortText number = text_figure(count);
    number.text[strcspn(number.text, ".")] = '\0';
    return number;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *describe_experiment(const FleetExperiment *experiment)
{
    switch (experiment->kind) {
    case EXPERIMENT_VERSION:
        return text_format("Change only the %s of one slow server, to %s, and compare again.",
                           experiment->attribute, experiment->good_value);
    case EXPERIMENT_SWAP:
        return text_format("On one server, swap GPU %d with a good card and compare the reports "
                           "from before and after; or check more servers.",
                           experiment->gpu);
    case EXPERIMENT_ANY_CHANGE:
        return text_format("Every %s has %s, so no server shows what is wrong. Change one thing "
                           "on one of them, such as the driver, and compare again.",
                           experiment->model, symptom_phrase(experiment->symptom));
    case EXPERIMENT_NONE:
        break;
    }
    return NULL;
}

char *describe_skipped(size_t count)
{
    return text_format("The result is incomplete: %s report%s could not be read.",
                       counted(count).text, plural(count));
}
