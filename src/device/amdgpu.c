/* An AMD card's sensors, from the amdgpu driver's files. */
#include "device/pci.h"
#include "device/sensors.h"
#include "device/sysfs.h"

#include <stdlib.h>
#include <string.h>

static double sensor(const char *bus_id, const char *file)
{
    AUTO_STRINGS Strings paths = sysfs_glob(PCI_DEVICES "/%s/hwmon/hwmon*/%s", bus_id, file);
    return paths.count ? sysfs_number("%s", paths.items[0]) : NAN;
}

/* The highest of the levels, which are listed like "2: 1700Mhz *". */
static double top_clock(const char *bus_id, const char *file)
{
    AUTO_FREE char *levels = sysfs_text(PCI_DEVICES "/%s/%s", bus_id, file);
    double top = NAN;
    for (const char *colon = levels; colon && (colon = strchr(colon, ':')); colon++)
        top = fmax(top, strtod(colon + 1, NULL));
    return top > 0 ? top : NAN;
}

static void read_state(const char *bus_id, Facts *facts)
{
    fact_set_number(facts, FACT_SM_MHZ, sensor(bus_id, "freq1_input") / 1e6);
    fact_set_number(facts, FACT_MEMORY_MHZ, sensor(bus_id, "freq2_input") / 1e6);
    /* Cards have one power file or both, and an edge sensor, a junction sensor or both. */
    fact_set_number(facts, FACT_POWER_W, sensor(bus_id, "power1_average") / 1e6);
    fact_set_number(facts, FACT_POWER_W, sensor(bus_id, "power1_input") / 1e6);
    fact_set_number(facts, FACT_TEMPERATURE_C, sensor(bus_id, "temp1_input") / 1e3);
    fact_set_number(facts, FACT_TEMPERATURE_C, sensor(bus_id, "temp2_input") / 1e3);
    fact_set_number(facts, FACT_MEMORY_TEMPERATURE_C, sensor(bus_id, "temp3_input") / 1e3);
}

static void describe(const char *bus_id, Facts *facts)
{
    read_state(bus_id, facts);
    fact_set_number(facts, FACT_MAX_SM_MHZ, top_clock(bus_id, "pp_dpm_sclk"));
    fact_set_number(facts, FACT_RATED_MEMORY_MHZ, top_clock(bus_id, "pp_dpm_mclk"));
    fact_set_number(facts, FACT_POWER_LIMIT_W, sensor(bus_id, "power1_cap") / 1e6);
    fact_set_number(facts, FACT_POWER_DEFAULT_W, sensor(bus_id, "power1_cap_default") / 1e6);
    fact_set_number(facts, FACT_SLOWDOWN_C, sensor(bus_id, "temp1_crit") / 1e3);
    fact_set_number(facts, FACT_SLOWDOWN_C, sensor(bus_id, "temp2_crit") / 1e3);
    fact_set_number(facts, FACT_UTILIZATION,
                    sysfs_number(PCI_DEVICES "/%s/gpu_busy_percent", bus_id));
    fact_set_number(facts, FACT_MEMORY_USED_BYTES,
                    sysfs_number(PCI_DEVICES "/%s/mem_info_vram_used", bus_id));
    fact_set_number(facts, FACT_PCIE_REPLAYS,
                    sysfs_number(PCI_DEVICES "/%s/pcie_replay_count", bus_id));
    AUTO_FREE char *vbios = sysfs_text(PCI_DEVICES "/%s/vbios_version", bus_id);
    fact_set_text(facts, FACT_VBIOS, vbios);
    AUTO_FREE char *errors = sysfs_text(PCI_DEVICES "/%s/ras/umc_err_count", bus_id);
    fact_set_number(facts, FACT_ECC_CORRECTED, sysfs_keyed_number(errors, "ce:"));
    fact_set_number(facts, FACT_ECC_UNCORRECTED, sysfs_keyed_number(errors, "ue:"));
}

static void *attach(const Device *device)
{
    return text_equal(fact_text(device->facts, FACT_VENDOR), "amd") ? device->bus_id : NULL;
}

static void read_topic(void *bus_id, SensorTopic topic, Facts *facts)
{
    if (topic == SENSE_STATE)
        read_state(bus_id, facts);
    else if (topic == SENSE_SURVEY)
        describe(bus_id, facts);
}

const SensorSource amdgpu_sensors = {.attach = attach, .read = read_topic};
