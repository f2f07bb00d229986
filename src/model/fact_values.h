/* The words that stand inside facts. They are part of the report format. */
#pragma once

/* The reasons in FACT_THROTTLE. */
#define THROTTLE_IDLE "idle"
#define THROTTLE_APPLICATION_CLOCKS "application_clocks"
#define THROTTLE_POWER_CAP "power_cap"
#define THROTTLE_HW_SLOWDOWN "hw_slowdown"
#define THROTTLE_SYNC_BOOST "sync_boost"
#define THROTTLE_SW_THERMAL "sw_thermal"
#define THROTTLE_HW_THERMAL "hw_thermal"
#define THROTTLE_POWER_BRAKE "power_brake"
#define THROTTLE_DISPLAY_CLOCK "display_clock"

/* The states in HOST_PCI_CARDS. */
#define CARD_WORKING "working"       /* a back end or NVML lists it */
#define CARD_HIDDEN "hidden"         /* kept from this process by a container or cgroup */
#define CARD_RESERVED "reserved"     /* bound to vfio-pci or pci-stub */
#define CARD_NO_DRIVER "no-driver"   /* no kernel driver is bound */
#define CARD_NO_RUNTIME "no-runtime" /* bound, but no CUDA or OpenCL library serves it */
#define CARD_UNUSABLE "unusable"     /* bound, yet its driver does not open it */
