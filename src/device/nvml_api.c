/* Loads NVML, and puts its errors into words. */
#include "device/nvml_api.h"

#include "device/library.h"

NvmlApi nvml;

static const Symbol symbols[] = {
#define ENTRY(member, symbol, older, required, parameters) \
    {#symbol, older, offsetof(NvmlApi, member), required},
    NVML_FUNCTIONS(ENTRY)
#undef ENTRY
};

typedef struct {
    nvmlReturn_t code;
    IncidentKind kind;
    const char *meaning, *advice;
} NvmlFailure;

/* The last entry stands for all others. */
static const NvmlFailure failures[] = {
    {NVML_UNSUPPORTED, INCIDENT_UNAVAILABLE, "this GPU does not report it", NULL},
    {NVML_DENIED, INCIDENT_UNAVAILABLE, "this user is not allowed to read it", NULL},
    {8, INCIDENT_DRIVER, "a power cable of the card is not connected",
     "Power the machine off and check the card's power cables."},
    {9, INCIDENT_UNAVAILABLE, "NVIDIA's kernel driver is not loaded",
     "If the machine has an NVIDIA GPU, run `sudo modprobe nvidia`; Secure Boot refuses an "
     "unsigned module."},
    {NVML_NO_FUNCTION, INCIDENT_UNAVAILABLE, "this driver does not report it", NULL},
    {NVML_LOST, INCIDENT_LOST, "the GPU has fallen off the bus",
     "Power-cycle the machine; if it happens again, check the card's seat, power and cooling."},
    {16, INCIDENT_LOST, "the GPU needs a reset", "Reset the GPU or reboot."},
    {17, INCIDENT_UNAVAILABLE, "a container or cgroup blocks access to the GPU",
     "Ask the scheduler or the container runtime for a GPU."},
    {18, INCIDENT_DRIVER, "the kernel driver does not match its library",
     "Reboot if the driver was just upgraded; otherwise install the same version of both."},
    {26, INCIDENT_UNAVAILABLE, "this driver no longer reports it", NULL},
    {28, INCIDENT_UNAVAILABLE, "the driver found no GPU", NULL},
    {0, INCIDENT_DRIVER, "the driver failed without giving a reason",
     "Look for NVRM and Xid lines in the kernel log (dmesg)."},
};

static const NvmlFailure *failure_of(nvmlReturn_t result)
{
    const NvmlFailure *failure = failures;
    while (failure->code && failure->code != result)
        failure++;
    return failure;
}

const char *nvml_reason(nvmlReturn_t result)
{
    return failure_of(result)->meaning;
}

bool nvml_check(Trouble *trouble, nvmlReturn_t result, const char *doing)
{
    const NvmlFailure *failure = failure_of(result);
    return result == NVML_OK || trouble_set(trouble, failure->kind, failure->advice,
                                            "NVML could not %s: %s.", doing, failure->meaning);
}

bool nvml_start(Trouble *trouble)
{
    static bool started;
    if (started)
        return true;
    Error error = {0};
    if (!library_load("libnvidia-ml.so.1", symbols, COUNT_OF(symbols), &nvml, &error))
        return trouble_set(trouble, INCIDENT_UNAVAILABLE,
                           "It comes with NVIDIA's driver; a container needs the \"utility\" "
                           "driver capability.",
                           "NVML is not installed (%s).", error.message);
    started = nvml_check(trouble, nvml.init(), "start");
    return started;
}

double nvml_field(nvmlDevice_t card, unsigned field, unsigned scope)
{
    nvmlFieldValue_t request = {.fieldId = field, .scopeId = scope};
    if (NVML_CALL(fields, card, 1, &request) != NVML_OK || request.nvmlReturn != NVML_OK)
        return NAN;
    switch (request.valueType) {
    case NVML_DOUBLE:
        return request.value.dVal;
    case NVML_UINT:
        return request.value.uiVal;
    case NVML_ULONG:
    case NVML_ULONGLONG:
        return (double)request.value.ullVal;
    case NVML_LONGLONG:
        return (double)request.value.sllVal;
    case NVML_INT:
        return request.value.siVal;
    case NVML_USHORT:
        return request.value.usVal;
    default:
        return NAN;
    }
}
