/* Environment variables that slow a GPU's work. */
#include "diagnose/rule.h"
#include "hardware/cards.h"

#include <stdlib.h>
#include <strings.h>

/* When a setting is a warning, and not only a note. */
typedef enum { ALWAYS, BLOCKS_CUDA_LAUNCHES, WITH_PEER_ACCESS, WITH_SEVERAL_GPUS, NEVER } Harm;

typedef struct {
    const char *name;
    const char *value; /* NULL for any number but 0 */
    Harm harm;
    const char *effect;
} SlowSetting;

static const SlowSetting settings[] = {
    {"CUDA_LAUNCH_BLOCKING", NULL, BLOCKS_CUDA_LAUNCHES, "makes every launch wait for its kernel"},
    {"HIP_LAUNCH_BLOCKING", NULL, ALWAYS, "makes every launch wait for its kernel"},
    {"AMD_SERIALIZE_KERNEL", NULL, ALWAYS, "makes every launch wait for its kernel"},
    {"AMD_SERIALIZE_COPY", NULL, ALWAYS, "makes every copy wait for the GPU"},
    {"PYTORCH_NO_CUDA_MEMORY_CACHING", NULL, ALWAYS,
     "makes PyTorch ask the driver for every tensor"},
    {"NCCL_P2P_DISABLE", NULL, WITH_PEER_ACCESS, "sends NCCL's traffic through host memory"},
    {"NCCL_P2P_LEVEL", "LOC", WITH_PEER_ACCESS, "sends NCCL's traffic through host memory"},
    {"NCCL_P2P_LEVEL", "0", WITH_PEER_ACCESS, "sends NCCL's traffic through host memory"},
    {"NCCL_SHM_DISABLE", NULL, WITH_SEVERAL_GPUS,
     "makes NCCL use the network where it has no peer access"},
    {"NCCL_IB_DISABLE", NULL, NEVER, "keeps NCCL from using InfiniBand or RoCE between servers"},
    {"NCCL_NVLS_ENABLE", "0", NEVER, "keeps NCCL from reducing inside an NVSwitch"},
    {"NCCL_DEBUG", "TRACE", NEVER, "makes NCCL log every call"},
    {"CUDA_FORCE_PTX_JIT", NULL, NEVER, "compiles every kernel again when a program starts"},
    {"CUDA_CACHE_DISABLE", NULL, NEVER, "keeps compiled kernels from being used again"},
};

static bool is_on(const SlowSetting *setting, const char *value)
{
    if (!value)
        return false;
    return setting->value ? strcasecmp(value, setting->value) == 0 : strtol(value, NULL, 0) != 0;
}

static bool is_grave(const RuleContext *context, Harm harm)
{
    bool several = subject_pasted(&context->host, HOST_ENVIRONMENT) || context->gpus.count > 1;
    bool all_geforce = context->gpus.count > 0;
    FOR_EACH(gpu, context->gpus) {
        const Card *card = card_named(gpu.device->name);
        all_geforce &= card_is_geforce(gpu.device) && !(card && card->nvlinks);
    }
    return harm == ALWAYS || harm == BLOCKS_CUDA_LAUNCHES ||
           (harm == WITH_SEVERAL_GPUS && several) ||
           (harm == WITH_PEER_ACCESS && several && !all_geforce);
}

void judge_settings(RuleContext *context)
{
    Subject *host = &context->host;
    const Facts *environment = fact_get(host->facts, HOST_ENVIRONMENT);
    bool found = false, pasted = subject_pasted(host, HOST_ENVIRONMENT);
    for (const SlowSetting *setting = settings; setting < settings + COUNT_OF(settings);
         setting++) {
        const char *value = member_text(environment, setting->name);
        if (!is_on(setting, value))
            continue;
        found = true;
        Finding *finding =
            subject_find(host, CAUSE_DEBUG_SETTING,
                         is_grave(context, setting->harm) ? SEVERITY_WARNING : SEVERITY_NOTE,
                         "%s=%s %s", setting->name, value, setting->effect);
        finding->blocks_launches = setting->harm == BLOCKS_CUDA_LAUNCHES;
        finding_evidence(finding, "%s is set %s.", setting->name,
                         pasted ? "in the pasted text" : "in the environment");
        finding_fix(finding, "Run `unset %s`, and remove it from the job's scripts.",
                    setting->name);
    }
    if (!found && environment && !pasted)
        subject_rule_out(host, CAUSE_DEBUG_SETTING, "No variable that slows a GPU is set.");
    else if (!found)
        subject_lacks_fact(host, CAUSE_DEBUG_SETTING, HOST_ENVIRONMENT);
}
