#pragma once

#include "model/report.h"
#include "render/text/page.h"

/* The figures of check's probes, where `gpuwhy bench` was asked for them by name. */
void text_named_probes(Page *page, const Report *report);
