/* The causes that lie in the host. */
#include "diagnose/causes.h"
#include "diagnose/host/rules.h"

static void judge(const Report *report, Diagnosis *diagnosis)
{
    Machine machine;
    if (!machine_gather(&machine, report, diagnosis))
        return;
    for (size_t i = 0; i < machine.gpus.count; i++) {
        judge_pcie(&machine.gpus.items[i]);
        judge_host_memory(&machine.gpus.items[i]);
    }
    /* With no GPU there is nothing that the host could slow down. */
    if (machine.gpus.count > 0 || machine.host.pasted || machine.host.watched) {
        judge_settings(&machine);
        judge_cpus(&machine);
    }
    machine_clear(&machine);
}

const Family host_family = {judge};
