/* The view's tables and charts, drawn with characters to fit the page. */
#pragma once

#include "render/text/page.h"
#include "render/view/chart.h"
#include "render/view/table.h"

/* Adds nothing for a table without rows. */
void page_table(Page *page, const Table *table, int indent);
/* Points that cannot be placed are left out, and with none left nothing is added. The caption is
 * the caller's to add. */
void page_chart(Page *page, const Chart *chart);
