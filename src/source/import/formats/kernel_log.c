/* The NVIDIA driver's Xid lines, from dmesg, journalctl or syslog. */
#include "source/import/format.h"

#include <string.h>

#define XID_FALLEN_OFF_THE_BUS 79
/* NVIDIA's catalogue ends below 200. */
#define HIGHEST_XID 999

typedef struct {
    int xid, domain, bus, slot;
    Word message;
} XidEvent;

/* The process id and name that follow the number would identify a user's work. */
static const char *without_process(const char *message)
{
    if (scan(message, "pid="))
        message = scan_past(message, ", ") ?: "";
    if (scan(message, "name="))
        message = scan_past(message, ", ") ?: "";
    return message;
}

static bool parse_event(const char *line, XidEvent *event)
{
    const char *address = scan_past(line, "Xid (");
    if (address) {
        address = scan(address, "PCI:") ?: address;
        const char *rest = scan(address, "%x:%x:%x", &event->domain, &event->bus, &event->slot);
        /* The comma shows that the number is whole. */
        const char *message = scan(scan(rest, ".0") ?: rest, "): %d, ", &event->xid);
        event->message = word_of(message ? without_process(message) : "");
        return message && event->xid <= HIGHEST_XID;
    }
    /* The driver also reports this one without its number. */
    const char *gpu = scan_past(line, "NVRM: ");
    gpu = scan(gpu, "GPU at ") ?: scan(gpu, "GPU ") ?: scan(gpu, "The NVIDIA GPU ");
    event->xid = XID_FALLEN_OFF_THE_BUS;
    event->message = word_of("GPU has fallen off the bus.");
    return scan(gpu, "%x:%x:%x", &event->domain, &event->bus, &event->slot) &&
           strstr(gpu, "fallen off the bus");
}

/* A message goes on in the next line where a mail program broke it, and one takes three lines. */
static bool read_event(const Cursor *cursor, XidEvent *event)
{
    const char *line = cursor_line(cursor, 0), *next = cursor_line(cursor, 1);
    if (!strstr(line, "NVRM:") && !strstr(line, "Xid ("))
        return false;
    if (parse_event(line, event))
        return true;
    bool three_lines = strstr(line, "The NVIDIA GPU ");
    if (!three_lines && (strstr(next, "NVRM:") || strstr(next, "Xid (")))
        return false;
    AUTO_FREE char *joined =
        text_format("%s %.200s %.200s", line, next, three_lines ? cursor_line(cursor, 2) : "");
    return parse_event(joined, event);
}

/* NVRM: GPU 0000:41:00.0: RmInitAdapter failed! */
static bool read_failed_start(const char *line, XidEvent *event)
{
    return scan(scan_past(line, "NVRM: GPU "), "%x:%x:%x.0: RmInitAdapter failed", &event->domain,
                &event->bus, &event->slot);
}

static bool starts(const Cursor *cursor)
{
    XidEvent event;
    return read_event(cursor, &event) || read_failed_start(cursor_line(cursor, 0), &event);
}

static char *key_of(const XidEvent *event)
{
    return text_format("xid %d %x:%x:%x", event->xid, event->domain, event->bus, event->slot);
}

static bool is_recorded(const XidEvent *event, const ToolOutput *output)
{
    AUTO_FREE char *key = key_of(event);
    return member_known(output->positions, key);
}

/* A failing card repeats its Xid thousands of times, so each kind is kept once, with a count. */
static void record(const XidEvent *event, ToolOutput *output)
{
    AUTO_FREE char *key = key_of(event);
    Facts *host = output->part->host;
    int position = member_int(output->positions, key, NO_NUMBER);
    if (position != NO_NUMBER) {
        json_t *entry = json_array_get(fact_get(host, HOST_XIDS), (size_t)position);
        member_set_number(entry, "count", member_number(entry, "count") + 1);
        return;
    }
    member_set_number(output->positions, key, (double)json_array_size(fact_get(host, HOST_XIDS)));
    GpuReading *gpu = gpu_reading_new(NUMBERED_BY_NOBODY, NO_NUMBER);
    gpu->mentioned = true;
    gpu_reading_set_bus(gpu, event->domain, event->bus, event->slot);
    json_t *entry = json_pack("{si si}", "xid", event->xid, "count", 1);
    member_set_text(entry, "bus_id", gpu->bus_id);
    member_set_text(entry, "message", event->message.text);
    fact_append(host, HOST_XIDS, entry);
    output_add_gpu(output, gpu);
}

static void record_failed_start(const XidEvent *event, ToolOutput *output)
{
    AUTO_FREE char *key = text_format("start %x:%x:%x", event->domain, event->bus, event->slot);
    if (member_known(output->positions, key))
        return;
    member_set_flag(output->positions, key, true);
    GpuReading *gpu = gpu_reading_new(NUMBERED_BY_NOBODY, NO_NUMBER);
    gpu_reading_set_bus(gpu, event->domain, event->bus, event->slot);
    Incident *incident = report_incident(output->part, INCIDENT_DRIVER, output_add_gpu(output, gpu),
                                         "open", "The kernel log says that RmInitAdapter failed.");
    incident->advice =
        text_copy("Power-cycle the machine. If it fails again, turn on Above 4G "
                  "Decoding in the firmware, and check the card's power and seating.");
}

static void read_log(Cursor *cursor, ToolOutput *output)
{
    while (!cursor_done(cursor) && !output->too_many_gpus) {
        XidEvent event;
        if (read_event(cursor, &event)) {
            record(&event, output);
            /* A clean-up names the error behind it, whose own line may have scrolled away. */
            if (scan(scan_past(event.message.text, "previous Xid "), "%d", &event.xid) &&
                event.xid <= HIGHEST_XID && !cursor_is_open(cursor) && !is_recorded(&event, output))
                record(&event, output);
            cursor->at++;
        } else if (read_failed_start(cursor_line(cursor, 0), &event)) {
            record_failed_start(&event, output);
            cursor->at++;
        } else if (!cursor_skip(cursor)) {
            break;
        }
    }
}

const Format kernel_log_format = {
    .name = "kernel log",
    .shows_state = true,
    .starts = starts,
    .read = read_log,
};
