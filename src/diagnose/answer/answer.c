#include "diagnose/answer/answer.h"

#define FOR(goal) (1U << (goal))
#define ANY_GOAL (~0U)

static const struct {
    char *(*word)(const RuleContext *context);
    unsigned goals;
    bool is_next_step;
} wordings[] = {
#define ANSWER_ROW(function, goals) {function, goals, false},
#define NEXT_STEP_ROW(function, goals) {function, goals, true},
#include "diagnose/answer/wordings.def"
};

static char *choose(const RuleContext *context, bool is_next_step)
{
    char *words = NULL;
    for (size_t i = 0; i < COUNT_OF(wordings) && !words; i++)
        if (wordings[i].is_next_step == is_next_step &&
            (wordings[i].goals & FOR(context->report->goal)))
            words = wordings[i].word(context);
    return words;
}

void answer_for_goal(const RuleContext *context)
{
    context->diagnosis->answer = choose(context, false);
    context->diagnosis->next_step = choose(context, true);
}
