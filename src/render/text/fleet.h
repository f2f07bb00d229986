/* The parts of text_fleet. Each adds nothing to a report that does not have its subject. */
#pragma once

#include "render/render.h"

void text_distributions(Page *page, const Diagnosis *diagnosis);
void text_side_by_side(Page *page, const Diagnosis *diagnosis);
void text_changes(Page *page, const Diagnosis *diagnosis);
