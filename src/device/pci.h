/* What sysfs says about cards and their links. */
#pragma once

#include "model/report.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

/* HOST_PCI_CARDS, without states. */
void pci_list_cards(Facts *host);
/* Gives each of those cards its state, given the devices that drivers list. */
void pci_set_card_states(Report *report);
/* The card's own link limits, error counters and place in the machine. */
void pci_describe_device(Device *device);
/* The link of the card and of every bridge above it, at this moment. */
void pci_read_link(const char *bus_id, Facts *facts);
/* HOST_ACS for the bridges above the report's devices. */
void pci_read_acs(Report *report);
