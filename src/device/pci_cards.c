/* Which GPUs are on the bus, and why some are not usable. */
#include "device/discovery.h"
#include "device/pci.h"
#include "device/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12, MAX_CLASS = 0xffffff, MAX_ID = 0xffff };

static void read_driver(json_t *card, const char *folder)
{
    AUTO_FREE char *link = sysfs_path("%s/driver", folder);
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length > 0) {
        target[length] = '\0';
        member_set_text(card, "driver", basename(target));
    }
}

/* Intel's sit on the root bus; amdgpu gives a memory vendor only for a card's own memory. */
static bool is_integrated(const char *folder, const char *vendor, const char *driver)
{
    if (text_equal(vendor, "intel"))
        return text_contains(basename(folder), ":00:");
    AUTO_FREE char *memory_vendor = sysfs_text("%s/mem_info_vram_vendor", folder);
    AUTO_FREE char *memory_load = sysfs_text("%s/mem_busy_percent", folder);
    return text_equal(driver, "amdgpu") && !memory_vendor && !memory_load;
}

static json_t *describe_card(const char *folder)
{
    double class = sysfs_number("%s/class", folder);
    if (!(class >= 0 && class <= MAX_CLASS))
        return NULL;
    unsigned kind = (unsigned)class >> 16;
    if (kind != CLASS_DISPLAY && kind != CLASS_ACCELERATOR)
        return NULL;
    double vendor_id = sysfs_number("%s/vendor", folder), id = sysfs_number("%s/device", folder);
    if (!(vendor_id >= 0 && vendor_id <= MAX_ID && id >= 0 && id <= MAX_ID))
        return NULL;
    /* Other vendors' display devices are a server's console or a hypervisor's. Only AMD files
     * GPUs under accelerators. */
    const char *vendor = vendor_name((unsigned)vendor_id);
    if (text_equal(vendor, "other") || (kind == CLASS_ACCELERATOR && !text_equal(vendor, "amd")))
        return NULL;
    /* A virtual function is a part of a card that is listed itself. */
    AUTO_STRINGS Strings physical = sysfs_glob("%s/physfn", folder);
    if (physical.count > 0)
        return NULL;

    json_t *card = json_object();
    AUTO_FREE char *pci_id = text_format("%04x:%04x", (unsigned)vendor_id, (unsigned)id);
    member_set_text(card, "bus_id", basename(folder));
    member_set_text(card, "vendor", vendor);
    member_set_text(card, "pci_id", pci_id);
    read_driver(card, folder);
    member_set_flag(card, "integrated", is_integrated(folder, vendor, member_text(card, "driver")));
    return card;
}

void pci_list_cards(Facts *host)
{
    AUTO_STRINGS Strings folders = sysfs_glob(PCI_DEVICES "/*");
    if (folders.count == 0)
        fact_set_unknown(host, HOST_PCI_CARDS, "the PCI bus is not visible");
    FOR_EACH(folder, folders)
        fact_append(host, HOST_PCI_CARDS, describe_card(folder));
}

/* The driver's device file for the card, or NULL if the driver has not made one. */
static char *device_file(const json_t *card)
{
    const char *bus_id = member_text(card, "bus_id");
    if (text_equal(member_text(card, "driver"), "nvidia")) {
        AUTO_FREE char *information = sysfs_text("/proc/driver/nvidia/gpus/%s/information", bus_id);
        double minor = sysfs_keyed_number(information, "Device Minor:");
        return known(minor) ? sysfs_path("/dev/nvidia%.0f", minor) : NULL;
    }
    AUTO_STRINGS Strings nodes = sysfs_glob(PCI_DEVICES "/%s/drm/renderD*", bus_id);
    return nodes.count ? sysfs_path("/dev/dri/%s", basename(nodes.items[0])) : NULL;
}

/* For a card that has a kernel driver but that no library lists. A container leaves out or
 * forbids the device files of the GPUs that it hides; a broken card fails when it is opened. */
static const char *state_of_unlisted(const json_t *card, bool siblings_listed)
{
    bool nvidia = text_equal(member_text(card, "driver"), "nvidia");
    if (!nvidia && text_equal(member_text(card, "vendor"), "nvidia"))
        return CARD_NO_RUNTIME;
    AUTO_FREE char *path = device_file(card);
    if (!path)
        return CARD_HIDDEN;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    /* A cgroup refuses with EPERM; this is a user who is not in the render group. */
    if (descriptor < 0 && errno == EACCES && !nvidia)
        return CARD_NO_RUNTIME;
    if (descriptor < 0)
        return errno == ENOENT || errno == EPERM || errno == EACCES ? CARD_HIDDEN : CARD_UNUSABLE;
    close(descriptor);
    if (!siblings_listed)
        return CARD_NO_RUNTIME;
    /* AMD's and Intel's libraries have variables of their own that hide cards. */
    return nvidia ? CARD_UNUSABLE : CARD_HIDDEN;
}

static const char *state_of(const Report *report, const json_t *card)
{
    const char *driver = member_text(card, "driver");
    if (report_device_at(report, member_text(card, "bus_id")))
        return CARD_WORKING;
    if (!driver)
        return CARD_NO_DRIVER;
    if (text_equal(driver, "vfio-pci") || text_equal(driver, "pci-stub") ||
        text_equal(driver, "pciback"))
        return CARD_RESERVED;
    bool siblings_listed = false;
    FOR_EACH(device, report->devices) {
        if (!text_equal(fact_text(device->facts, FACT_VENDOR), member_text(card, "vendor")))
            continue;
        /* A driver that gives no bus id may well mean this card. */
        if (!device->bus_id && device->backend)
            return CARD_WORKING;
        siblings_listed = true;
    }
    return state_of_unlisted(card, siblings_listed);
}

void pci_set_card_states(Report *report)
{
    json_t *cards = fact_get(report->host, HOST_PCI_CARDS);
    for (size_t i = 0; i < json_array_size(cards); i++) {
        json_t *card = json_array_get(cards, i);
        member_set_text(card, "state", state_of(report, card));
    }
}
