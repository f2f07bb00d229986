#include "diagnose/causes.h"
#include "diagnose/fleet/rules.h"

static void judge(const Report *report, Diagnosis *diagnosis)
{
    judge_change(report, diagnosis);
    judge_network(report, diagnosis);
    judge_fleet(report, diagnosis);
}

const Family fleet_family = {judge};
