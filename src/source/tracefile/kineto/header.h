/* What a PyTorch trace says beside its events. */
#pragma once

#include "model/report.h"

/* Whether only Kineto would have written it. */
bool header_is_kinetos(const json_t *header);
/* Adds the GPU with this index, and whatever the header knows of it. */
const Device *header_add_device(const json_t *header, int index, Report *report);
void header_record_rank(const json_t *header, json_t *program_section);
