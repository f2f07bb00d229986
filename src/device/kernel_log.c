/* Xid errors from this machine's kernel log. */
#include "device/host.h"
#include "device/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK "NVRM: Xid ("
#define MOST_KEPT 200

/* "NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus." */
static json_t *parse_xid(char *line)
{
    char *address = strstr(line, MARK);
    char *rest = address ? strstr(address, "): ") : NULL;
    if (!rest)
        return NULL;
    *rest = '\0';
    address += strlen(MARK);
    if (text_starts_with(address, "PCI:"))
        address += strlen("PCI:");
    long number = strtol(rest + strlen("): "), &rest, 10);
    if (number <= 0)
        return NULL;
    AUTO_FREE char *bus_id = bus_id_normalize(address);
    json_t *xid = json_object();
    member_set_number(xid, "xid", number);
    member_set_text(xid, "bus_id", bus_id);
    member_set_text(xid, "message", rest + strspn(rest, ", "));
    return xid;
}

void host_read_xids(Facts *host)
{
    AUTO_FREE char *path = sysfs_path("/dev/kmsg");
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        fact_set_unknown(host, HOST_XIDS, "the kernel log needs root");
        return;
    }
    /* Each read gives one record; EPIPE means that older ones were overwritten meanwhile. */
    AUTO_TEXT Text log = {0};
    char record[8192];
    for (ssize_t length; (length = read(descriptor, record, sizeof record)) != 0;) {
        if (length > 0)
            text_add_bytes(&log, record, (size_t)length);
        else if (errno != EPIPE)
            break;
    }
    close(descriptor);
    if (log.length == 0) {
        fact_set_unknown(host, HOST_XIDS, "the kernel log is not visible");
        return;
    }
    json_t *xids = json_array();
    for (char *rest = log.data; rest;) {
        json_t *xid = parse_xid(strsep(&rest, "\n"));
        if (xid)
            json_array_append_new(xids, xid);
        if (json_array_size(xids) > MOST_KEPT)
            json_array_remove(xids, 0);
    }
    fact_set(host, HOST_XIDS, xids);
}
