/* What only pastes record in a report. */
#pragma once

/* The section that lists what was read, one entry for each format in each file:
 * [{format, file, outputs, devices, shows, cut_short, joined_by_index, numbered_here,
 * gpus_attached}] */
#define SECTION_SOURCES "sources"

#define SOURCE_REPORT "gpuwhy report"
#define SOURCE_SMI_TABLE "nvidia-smi"
#define SOURCE_SMI_QUERY "nvidia-smi -q"
#define SOURCE_SMI_CSV "nvidia-smi --query-gpu"
#define SOURCE_SMI_TOPO "nvidia-smi topo -m"
#define SOURCE_SMI_NVLINK "nvidia-smi nvlink"
#define SOURCE_SMI_FAILURE "nvidia-smi errors"
#define SOURCE_P2P "p2pBandwidthLatencyTest"
#define SOURCE_BANDWIDTH_TEST "bandwidthTest"
#define SOURCE_DEVICE_QUERY "deviceQuery"
#define SOURCE_NVBANDWIDTH "nvbandwidth"
#define SOURCE_NCCL "nccl-tests"
#define SOURCE_LSPCI "lspci -vv"
#define SOURCE_KERNEL_LOG "kernel log"

/* An entry's "shows" lists the topics on which its outputs held something. */
#define TOPIC_CARD "card"
#define TOPIC_RATINGS "ratings"
#define TOPIC_USERS "users"
#define TOPIC_MIG "mig"
#define TOPIC_POWER "power"
#define TOPIC_TEMPERATURE "temperature"
#define TOPIC_CLOCKS "clocks"
#define TOPIC_THROTTLE "throttle"
#define TOPIC_MEMORY_ERRORS "memory_errors"
#define TOPIC_PCIE_LINK "pcie_link"
#define TOPIC_PCIE_PATH "pcie_path"
#define TOPIC_ACS "acs"
#define TOPIC_XIDS "xids"
#define TOPIC_FAILURES "failures"
#define TOPIC_PATHS "paths"
#define TOPIC_NVLINKS "nvlinks"
#define TOPIC_PEER_ACCESS "peer_access"
#define TOPIC_MEMORY_SPEED "memory_speed"
#define TOPIC_HOST_SPEED "host_speed"
#define TOPIC_PEER_SPEED "peer_speed"
#define TOPIC_COLLECTIVE_SPEED "collective_speed"
