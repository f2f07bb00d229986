#include "trace/activities.h"

#include "trace/call_kind.h"

#define MOST_FUNCTIONS 2048

static const ActivityKind operations[] = {ACTIVITY_KERNEL, ACTIVITY_COPY, ACTIVITY_PEER_COPY,
                                          ACTIVITY_FILL};

CuptiResult activities_operations(bool on)
{
    CuptiResult result = CUPTI_OK;
    for (size_t i = 0; result == CUPTI_OK && i < sizeof operations / sizeof *operations; i++)
        result = (on ? cupti.cuptiActivityEnable : cupti.cuptiActivityDisable)(operations[i]);
    return result;
}

static const char *wanted_calls[MOST_FUNCTIONS];

const char *activities_call_name(uint32_t function)
{
    return function < MOST_FUNCTIONS ? wanted_calls[function] : NULL;
}

/* Single functions can be left out only while their whole kind is on. */
void activities_start_calls(void)
{
    if (!cupti.cuptiActivityEnableRuntimeApi ||
        cupti.cuptiActivityEnable(ACTIVITY_CALL) != CUPTI_OK)
        return;
    for (uint32_t id = 1; id < MOST_FUNCTIONS; id++) {
        const char *name = NULL;
        if (cupti.cuptiGetCallbackName(DOMAIN_RUNTIME, id, &name) != CUPTI_OK || !name)
            continue;
        if (call_kind(name) == CALL_OTHER)
            cupti.cuptiActivityEnableRuntimeApi(id, false);
        else
            wanted_calls[id] = name;
    }
}

void activities_stop_calls(void)
{
    cupti.cuptiActivityDisable(ACTIVITY_CALL);
}

void activities_paging(void)
{
    static bool tried;
    PagingSetting settings[] = {
        {.scope = PAGING_ALL_DEVICES, .direction = PAGING_TO_DEVICE, .enable = 1},
        {.scope = PAGING_ALL_DEVICES, .direction = PAGING_FROM_DEVICE, .enable = 1},
    };
    if (!tried && cupti.cuptiActivityConfigureUnifiedMemoryCounter &&
        cupti.cuptiActivityConfigureUnifiedMemoryCounter(settings, 2) == CUPTI_OK)
        cupti.cuptiActivityEnable(ACTIVITY_PAGING);
    tried = true;
}

bool activities_in_use(void)
{
    uint32_t kinds = 0;
    if (cupti.cuptiActivityGetEnabledKinds &&
        cupti.cuptiActivityGetEnabledKinds(NULL, NULL, NULL, &kinds) == CUPTI_OK && kinds == 0)
        return false;
    /* Otherwise it shows in that the serial kind of kernel record is refused. */
    return cupti.cuptiActivityEnable(ACTIVITY_SERIAL_KERNEL) != CUPTI_OK ||
           cupti.cuptiActivityDisable(ACTIVITY_SERIAL_KERNEL) != CUPTI_OK;
}
