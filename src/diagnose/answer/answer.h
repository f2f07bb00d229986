/* The one author of Diagnosis.answer and Diagnosis.next_step.
 *
 * A wording is a function `char *f(const RuleContext *)` in a file of this folder, and a row of
 * wordings.def, which also declares it: a fleet's go in fleet.c, and a program's, a study's and a
 * sweep's in program.c, study.c and tune.c. It reads the report, the findings, the insights and the
 * conclusions that rules left, and returns its sentences, or NULL if it has none for this report.
 * It sees the findings after waivers have made notes of some, and before like ones are merged. */
#pragma once

#include "diagnose/rule.h"

#define ANSWER_ROW(function, goals) char *function(const RuleContext *context);
#define NEXT_STEP_ROW ANSWER_ROW
#include "diagnose/answer/wordings.def"
#undef ANSWER_ROW
#undef NEXT_STEP_ROW

/* Sets the next step, and the answer if a row has one. Nothing that a rule wrote there survives. */
void answer_for_goal(const RuleContext *context);
/* Otherwise the answer is about the machine's health. This needs the verdict. */
void answer_by_verdict(const RuleContext *context);
