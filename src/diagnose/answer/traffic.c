/* The answer of a study of traffic between GPUs and nothing else. */
#include "diagnose/answer/answer.h"
#include "diagnose/links/links.h"

char *answer_traffic(const RuleContext *context)
{
    const Insight *lead = context->conclusions->traffic;
    if (!lead || lead->sentences.count == 0)
        return NULL;
    /* A problem that turned up on the way matters more. */
    FOR_EACH(finding, context->diagnosis->findings)
        if (finding->severity != SEVERITY_NOTE)
            return NULL;
    FOR_EACH(measurement, context->report->measurements)
        if (!is_of_several_gpus(measurement))
            return NULL;
    return text_copy(lead->sentences.items[0]);
}
