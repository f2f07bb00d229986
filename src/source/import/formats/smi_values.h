/* Reading one value of nvidia-smi, in whichever layout it stands. */
#pragma once

#include "source/import/formats/smi_fields.h"
#include "source/import/tool_output.h"

/* More readings than this, with nothing to tell them apart, are one GPU read again and again. */
#define MOST_UNNAMED_GPUS 16

/* Records the value, and tells whether it was one. "N/A" is not. With `open`, the paste ends right
 * after it; a value that may have been cut there marks the output as cut short instead. */
bool smi_take(const SmiField *field, const char *value, bool open, GpuReading *gpu,
              ToolOutput *output);
/* Returns the new entry of FACT_PROCESSES. */
json_t *smi_add_process(GpuReading *gpu, int pid);
/* From the "C", "G" or "C+G" of a process; false for anything else. */
bool smi_set_process_type(json_t *process, const char *type);
/* One reading of an NVIDIA card. */
GpuReading *smi_new_gpu(GpuNumbering numbering, int number);
