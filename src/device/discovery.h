/* The `discover` operation of each back end, and what they share. */
#pragma once

#include "device/trouble.h"

enum { PCI_VENDOR_NVIDIA = 0x10de, PCI_VENDOR_AMD = 0x1002, PCI_VENDOR_INTEL = 0x8086 };

/* A card's fact during the survey only: {UUID of a MIG slice: the facts of its users}. */
#define SURVEY_SLICES "slices"

void cuda_discover(Report *report, Trouble *trouble);
void opencl_discover(Report *report, Trouble *trouble);

/* "GPU-" and the 16 bytes, as nvidia-smi prints them. */
char *uuid_text(const unsigned char bytes[16]);
/* The value of FACT_VENDOR for a PCI vendor id. */
const char *vendor_name(unsigned pci_vendor);
/* The value of FACT_COMPUTE_MODE for CUDA's or NVML's number, or NULL. */
const char *compute_mode_name(unsigned mode);
