#include "source/tracefile/kineto/header.h"

static const struct {
    const char *member;
    FactId fact;
    int lowest;
} properties[] = {
    {"totalGlobalMem", FACT_MEMORY_BYTES, 1},
    {"numSms", FACT_SM_COUNT, 1},
    {"warpSize", FACT_WARP_SIZE, 1},
    {"maxThreadsPerBlock", FACT_MAX_BLOCK_THREADS, 1},
    {"maxThreadsPerMultiprocessor", FACT_MAX_SM_THREADS, 1},
    {"regsPerMultiprocessor", FACT_SM_REGISTERS, 1},
    {"sharedMemPerMultiprocessor", FACT_SM_SHARED_BYTES, 1},
    {"maxSharedMemoryPerMultiProcessor", FACT_SM_SHARED_BYTES, 1},
    {"computeMajor", FACT_CC_MAJOR, 1},
    {"computeMinor", FACT_CC_MINOR, 0},
};

static const json_t *device_list(const json_t *header)
{
    return json_object_get(header, "deviceProperties")
               ?: json_object_get(header, "computeProperties");
}

bool header_is_kinetos(const json_t *header)
{
    return member_known(header, "schemaVersion") &&
           (device_list(header) || member_known(header, "distributedInfo"));
}

const Device *header_add_device(const json_t *header, int index, Report *report)
{
    const json_t *list = device_list(header), *given = NULL;
    for (size_t i = 0; i < json_array_size(list) && !given; i++)
        if (member_int(json_array_get(list, i), "id", (int)i) == index)
            given = json_array_get(list, i);
    Device *device = report_add_device(report, index, member_text(given, "name"));
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (member_number(given, properties[i].member) >= properties[i].lowest)
            fact_set_number(device->facts, properties[i].fact,
                            member_number(given, properties[i].member));
    /* Kineto's ROCm build spells this one member otherwise. */
    bool amd = member_known(given, "maxSharedMemoryPerMultiProcessor") ||
               text_contains(device->name, "AMD");
    if (given)
        fact_set_text(device->facts, FACT_VENDOR, amd ? "amd" : "nvidia");
    /* HIP fills these with the card's own generation, which is no compute capability. */
    if (amd) {
        fact_remove(device->facts, FACT_CC_MAJOR);
        fact_remove(device->facts, FACT_CC_MINOR);
    }
    return device;
}

void header_record_rank(const json_t *header, json_t *program_section)
{
    static const char *const members[] = {"rank", "world_size"};
    const json_t *distributed = json_object_get(header, "distributedInfo");
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (member_int(distributed, members[i], -1) >= 0)
            member_set_number(program_section, members[i], member_number(distributed, members[i]));
}
