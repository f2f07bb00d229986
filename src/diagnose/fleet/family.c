#include "diagnose/fleet/rules.h"
#include "diagnose/rule.h"

static void judge(const Report *report, Diagnosis *diagnosis)
{
    judge_change(report, diagnosis);
    judge_network(report, diagnosis);
    judge_fleet(report, diagnosis);
}

void judge_comparison(RuleContext *context)
{
    judge(context->report, context->diagnosis);
}
