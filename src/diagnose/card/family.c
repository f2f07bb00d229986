/* The causes that lie in the card. */
#include "diagnose/card/rules.h"
#include "diagnose/causes.h"

static void judge(const Report *report, Diagnosis *diagnosis)
{
    Machine machine;
    if (!machine_gather(&machine, report, diagnosis))
        return;
    judge_incidents(&machine.host);
    judge_bus(&machine);
    for (size_t i = 0; i < machine.cpus.count; i++)
        judge_incidents(&machine.cpus.items[i]);
    for (size_t i = 0; i < machine.gpus.count; i++) {
        Subject *gpu = &machine.gpus.items[i];
        judge_incidents(gpu);
        judge_driver_state(gpu);
        judge_sharing(gpu);
        judge_design(gpu);
        judge_heat(gpu);
        judge_clocks(gpu);
        judge_memory_health(gpu);
    }
    judge_xids(&machine);
    advise_on_absent_libraries(&machine);
    machine_clear(&machine);
}

const Family card_family = {judge};
