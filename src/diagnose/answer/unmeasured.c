/* The next step when something kept gpuwhy from measuring. */
#include "diagnose/answer/answer.h"
#include "hardware/cards.h"

char *next_step_after_timeout(const RuleContext *context)
{
    FOR_EACH(incident, context->report->incidents)
        if (incident->kind == INCIDENT_OUT_OF_TIME)
            return text_copy(
                "Time ran out before all was measured. Run again with a longer --timeout.");
    return NULL;
}

static bool found_unusable_card(const Diagnosis *diagnosis)
{
    FOR_EACH(finding, diagnosis->findings)
        if (finding->devices.count == 0 && cause_catalog[finding->cause].stops_work)
            return true;
    return false;
}

/* A library that is absent is no fault, but the user may want it. */
char *next_step_for_absent_libraries(const RuleContext *context)
{
    bool no_gpu = context->gpus.count == 0, has_nvidia = false;
    FOR_EACH(gpu, context->gpus)
        has_nvidia |= card_is_nvidia(gpu.device);
    /* That finding has a better fix of its own. */
    if (no_gpu && found_unusable_card(context->diagnosis))
        return NULL;
    AUTO_STRINGS Strings sentences = {0};
    FOR_EACH(incident, context->host.incidents) {
        bool of_nvml = text_equal(incident->step, "nvml");
        if (incident->kind != INCIDENT_UNAVAILABLE || !(of_nvml ? has_nvidia : no_gpu))
            continue;
        strings_add_once(&sentences, incident->message);
        if (incident->advice)
            strings_add_once(&sentences, incident->advice);
    }
    return sentences.count > 0 ? strings_join(&sentences, " ") : NULL;
}
