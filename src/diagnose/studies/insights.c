#include "diagnose/studies/insights.h"

void insight_headline(Insight *insight, const char *clause, ...)
{
    va_list arguments;
    va_start(arguments, clause);
    AUTO_FREE char *text = text_vformat(clause, arguments);
    va_end(arguments);
    member_set_text(insight->details, INSIGHT_HEADLINE, text);
}

void insight_mark(Insight *insight, FigureId id, double x, const char *label)
{
    if (!known(x))
        return;
    Facts *mark = json_object();
    member_set_text(mark, "measurement", figure_catalog[id].id);
    member_set_number(mark, "x", x);
    member_set_text(mark, "label", label);
    member_append(insight->details, "marks", mark);
}

void insight_levels(Insight *insight, FigureId id, const CacheLevels *levels)
{
    member_append(insight->details, "levels", NULL);
    FOR_EACH(level, *levels) {
        Facts *row = json_object();
        member_set_text(row, "name", level.name);
        member_set_number(row, "value", level.plateau.y);
        member_set_number(row, "from_bytes", level.plateau.from);
        member_set_number(row, "to_bytes", level.plateau.to);
        member_set_number(row, "size_bytes", round(level.plateau.step));
        member_append(insight->details, "levels", row);
        insight_mark(insight, id, round(level.plateau.step), level.name);
    }
}
