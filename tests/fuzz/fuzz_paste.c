/* Any bytes, through every reader, the rules and the text output. */
#include "answer.h"
#include "source/import/import.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    AUTO_REPORT Report *report = import_inputs(
        &(Input){.name = "paste", .bytes = (const char *)data, .length = size}, 1, &error);
    check_answer(report, &error);
    return 0;
}
