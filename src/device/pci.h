/* What sysfs says about cards and their links. */
#pragma once

#include "model/report.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

/* HOST_PCI_CARDS, without states. */
void pci_list_cards(Facts *host);
/* Gives each of those cards its state, given the devices that drivers list. */
void pci_set_card_states(Report *report);
/* HOST_ACS for the bridges above the report's devices. */
void pci_read_acs(Report *report);
