/* The facts that sources write and rules read. The names are part of the report format. */
#pragma once

/* What a device is. */
#define FACT_VENDOR "vendor" /* "nvidia", "amd", "intel" or "other" */
#define FACT_IS_CPU "is_cpu" /* an OpenCL CPU device, measured for want of a GPU */
#define FACT_INTEGRATED "integrated"
#define FACT_BRAND "brand" /* as nvidia-smi: "GeForce", "Tesla", ... */
#define FACT_SERIAL "serial"
#define FACT_VBIOS "vbios"
#define FACT_PCI_ID "pci_id"   /* "10de:2330" */
#define FACT_ORDINAL "ordinal" /* its number in its back end, as CUDA programs see it */
#define FACT_SAME_AS "same_as" /* a second use of the card with this index: --devices 0,0 */
#define FACT_INDEX_ASSUMED "index_assumed" /* two outputs were joined by index alone */
#define FACT_CC_MAJOR "compute_capability_major"
#define FACT_CC_MINOR "compute_capability_minor"
#define FACT_SM_COUNT "sm_count"
#define FACT_FP32_LANES "fp32_lanes_per_sm" /* only where the source states it */
#define FACT_FP64_RATIO "fp32_to_fp64_ratio"
#define FACT_WARP_SIZE "warp_size"
#define FACT_MAX_BLOCK_THREADS "max_threads_per_block"
#define FACT_MAX_SM_THREADS "max_threads_per_sm"
#define FACT_MAX_SM_BLOCKS "max_blocks_per_sm"
#define FACT_SM_REGISTERS "registers_per_sm"
#define FACT_SM_SHARED_BYTES "shared_bytes_per_sm"
#define FACT_L2_BYTES "l2_bytes"
#define FACT_MEMORY_BYTES "memory_bytes"
#define FACT_MAX_ALLOCATION_BYTES "max_allocation_bytes"
#define FACT_MEMORY_BUS_BITS "memory_bus_bits"
#define FACT_RATED_SM_MHZ "rated_sm_mhz" /* the boost clock, as CUDA or OpenCL gives it */
#define FACT_MAX_SM_MHZ "max_sm_mhz"     /* NVML's: on a GeForce far above any real clock */
#define FACT_RATED_MEMORY_MHZ "rated_memory_mhz"
#define FACT_COPY_ENGINES "copy_engines"
#define FACT_HAS_FP64 "has_fp64"

/* How it is set up. */
#define FACT_ECC_ENABLED "ecc_enabled"
#define FACT_MIG_ENABLED "mig_enabled"
#define FACT_MIG_PROFILE "mig_profile"       /* "1g.10gb" */
#define FACT_VIRTUALIZATION "virtualization" /* "none", "passthrough", "vgpu" or "host" */
#define FACT_CONFIDENTIAL "confidential_computing"
#define FACT_COMPUTE_MODE "compute_mode" /* "default", "exclusive" or "prohibited" */
#define FACT_MPS "mps"
#define FACT_DISPLAY_ACTIVE "display_active"
#define FACT_WATCHDOG "watchdog"
#define FACT_POWER_LIMIT_W "power_limit_w" /* as enforced */
#define FACT_POWER_REQUESTED_W "power_requested_w"
#define FACT_POWER_DEFAULT_W "power_default_w"
#define FACT_APPLICATION_SM_MHZ "application_sm_mhz"
#define FACT_DEFAULT_APPLICATION_SM_MHZ "default_application_sm_mhz"
#define FACT_SLOWDOWN_C "slowdown_temperature_c"

/* Who used it before gpuwhy made a context. */
#define FACT_UTILIZATION "utilization_percent"
#define FACT_MEMORY_USED_BYTES "memory_used_bytes"
/* [{pid, process_name, user, kind: "compute" or "graphics", memory_bytes}] */
#define FACT_PROCESSES "processes"

/* Its state. With FACT_UNDER_LOAD these were read while gpuwhy's own load ran. */
#define FACT_UNDER_LOAD "state_under_load"
#define FACT_PSTATE "performance_state" /* 0 for P0 */
#define FACT_SM_MHZ "sm_mhz"
#define FACT_MEMORY_MHZ "memory_mhz"
#define FACT_POWER_W "power_w"
#define FACT_TEMPERATURE_C "temperature_c"
#define FACT_MEMORY_TEMPERATURE_C "memory_temperature_c"
#define FACT_THERMAL_MARGIN_C "thermal_margin_c" /* "T.Limit": headroom, not a temperature */
/* {reason: share of the readings in which it was active, 0 to 1}; a reason not read is absent */
#define FACT_THROTTLE "throttle"
/* {reason: seconds} since the driver loaded */
#define FACT_THROTTLE_SECONDS "throttle_seconds"
#define THROTTLE_IDLE "idle"
#define THROTTLE_APPLICATION_CLOCKS "application_clocks"
#define THROTTLE_POWER_CAP "power_cap"
#define THROTTLE_HW_SLOWDOWN "hw_slowdown"
#define THROTTLE_SYNC_BOOST "sync_boost"
#define THROTTLE_SW_THERMAL "sw_thermal"
#define THROTTLE_HW_THERMAL "hw_thermal"
#define THROTTLE_POWER_BRAKE "power_brake"
#define THROTTLE_DISPLAY_CLOCK "display_clock"
/* The FACT_THROTTLE of --deep's sustained load. */
#define FACT_SUSTAINED_THROTTLE "sustained_throttle"

/* Its health. */
#define FACT_ECC_CORRECTED "ecc_corrected" /* since the driver loaded */
#define FACT_ECC_UNCORRECTED "ecc_uncorrected"
#define FACT_ECC_UNCORRECTED_LIFETIME "ecc_uncorrected_lifetime"
#define FACT_ROWS_REMAPPED_CORRECTED "rows_remapped_corrected"
#define FACT_ROWS_REMAPPED_UNCORRECTED "rows_remapped_uncorrected"
#define FACT_REMAP_PENDING "remap_pending"
#define FACT_REMAP_FAILED "remap_failed"
#define FACT_PAGES_RETIRED "pages_retired"
#define FACT_RETIREMENT_PENDING "retirement_pending"
/* What the driver printed for a value: "Unknown Error", "ERR!" */
#define FACT_DRIVER_ERROR "driver_error"
#define FACT_RECOVERY_ACTION "recovery_action" /* as nvidia-smi: "None", "Reset", "Reboot", ... */

/* Its PCIe link. */
#define FACT_PCIE_GEN "pcie_gen"
#define FACT_PCIE_WIDTH "pcie_width"
#define FACT_PCIE_UNDER_LOAD "pcie_under_load" /* gen and width were read during a copy */
#define FACT_PCIE_CARD_GEN "pcie_card_gen"     /* the card's own limits */
#define FACT_PCIE_CARD_WIDTH "pcie_card_width"
#define FACT_PCIE_MAX_GEN "pcie_max_gen" /* what the card and its slot allow together */
#define FACT_PCIE_MAX_WIDTH "pcie_max_width"
#define FACT_PCIE_HOST_GEN "pcie_host_gen"
/* The bridges above the card, nearest first: [{bus_id, gen, width, max_gen, max_width}] */
#define FACT_PCIE_PATH "pcie_path"
#define FACT_PCIE_REPLAYS "pcie_replays"                 /* since the driver loaded */
#define FACT_PCIE_REPLAYS_IN_COPY "pcie_replays_in_copy" /* during gpuwhy's own copies */
#define FACT_PCIE_AER_CORRECTED "pcie_aer_corrected"
#define FACT_PCIE_AER_UNCORRECTED "pcie_aer_uncorrected"
#define FACT_NUMA_NODE "numa_node"
#define FACT_LOCAL_CPUS "local_cpus" /* "0-15,32-47" */

/* Its links to other GPUs. */
/* [{link, active, rate (GB/s each way, as the driver states it), remote: "gpu", "switch" or "cpu",
 *   remote_bus_id, replay_errors, recovery_errors, crc_errors}] */
#define FACT_NVLINKS "nvlinks"
#define FACT_C2C_RATE "c2c_rate" /* GB/s each way to the CPU, where that link is not PCIe */

/* How far gpuwhy went with it. */
#define FACT_FREE_BYTES "free_bytes"     /* once the context existed */
#define FACT_BUDGET_BYTES "budget_bytes" /* what the probes were allowed */
#define FACT_GENTLE "gentle"             /* in use by others: short probes in little memory */

/* The host. */
#define HOST_DRIVER_VERSION "driver_version"
#define HOST_CUDA_VERSION "cuda_version" /* "13.0": the newest that the driver supports */
#define HOST_KERNEL "kernel"
#define HOST_CPU_MODEL "cpu_model"
#define HOST_CPU_COUNT "cpu_count"
#define HOST_CPUS_ALLOWED "cpus_allowed"   /* how many this process may run on */
#define HOST_NUMA_NODES "numa_nodes"       /* how many have CPUs */
#define HOST_ALLOWED_NODES "allowed_nodes" /* [node]: those with a CPU this process may run on */
#define HOST_CPU_BUSY "cpu_busy_share"     /* others' use of the allowed CPUs, 0 to 1 */
#define HOST_CPU_QUOTA "cpu_quota"         /* the cgroup's, in CPUs; false for none */
#define HOST_CPU_THROTTLED "cpu_throttled_share"   /* of the cgroup's periods during the run */
#define HOST_MEMORY_ROOM_BYTES "memory_room_bytes" /* available, within the cgroup's limit */
#define HOST_ON_BATTERY "on_battery"
#define HOST_VIRTUAL_MACHINE "virtual_machine"
#define HOST_IOMMU "iommu"             /* "off", "passthrough" or "translating" */
#define HOST_ENVIRONMENT "environment" /* {NAME: value}: the variables that bear on GPU speed */
#define HOST_EXPECTED_GPUS "expected_gpus"
#define HOST_CARDS_FOUND "cards_found" /* that a driver opens, selected or not; MIG counts once */
#define HOST_PASSIVE "passive"
#define HOST_ANONYMIZED "anonymized"
/* Every GPU on the bus: [{bus_id, vendor, pci_id, driver (absent if none is bound), integrated,
 *   state}]; state is one of CARD_* */
#define HOST_PCI_CARDS "pci_cards"
#define CARD_WORKING "working"       /* a back end or NVML lists it */
#define CARD_HIDDEN "hidden"         /* kept from this process by a container or cgroup */
#define CARD_RESERVED "reserved"     /* bound to vfio-pci or pci-stub */
#define CARD_NO_DRIVER "no-driver"   /* no kernel driver is bound */
#define CARD_NO_RUNTIME "no-runtime" /* bound, but no CUDA or OpenCL library serves it */
#define CARD_UNUSABLE "unusable"     /* bound, yet its driver does not open it */
/* [{xid, bus_id, message}]; an empty list means that the kernel log was read and has none */
#define HOST_XIDS "xids"
/* [{bus_id, redirects, above_gpu}] for each bridge whose ACS control was read */
#define HOST_ACS "acs"
