#include "source/topology/hwloc_graph.h"

#include "hardware/links/graph.h"

#include <limits.h>
#include <stdlib.h>

enum { VENDOR_NVIDIA = 0x10de, VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086 };
enum { CLASS_NETWORK = 0x02, CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12 };
enum { CLASS_OTHER_BRIDGE = 0x0680, CLASS_INFINIBAND = 0x0c06 };

typedef struct {
    hwloc_topology_t topology;
    json_t *nodes;
    LIST(hwloc_obj_t) objects; /* of each node */
} HwlocWalk;

static int node_of(const HwlocWalk *walk, hwloc_obj_t object)
{
    if (object && object->type == HWLOC_OBJ_OS_DEVICE)
        object = object->parent;
    for (size_t i = 0; i < walk->objects.count; i++)
        if (walk->objects.items[i] == object)
            return (int)i;
    return NO_NODE;
}

static json_t *add_node(HwlocWalk *walk, hwloc_obj_t object, NodeKind kind, int parent)
{
    json_t *node = json_pack("{ss}", "kind", node_kind_name(kind));
    if (parent != NO_NODE)
        member_set_number(node, "parent", parent);
    json_array_append_new(walk->nodes, node);
    LIST_ADD(walk->objects, object);
    return node;
}

static int last_node(const HwlocWalk *walk)
{
    return (int)walk->objects.count - 1;
}

static void add_cpu_node(HwlocWalk *walk, hwloc_obj_t object, NodeKind kind, int parent)
{
    json_t *node = add_node(walk, object, kind, parent);
    AUTO_FREE char *cpus = NULL;
    if (object->os_index <= INT_MAX)
        member_set_number(node, "number", object->os_index);
    if (hwloc_bitmap_list_asprintf(&cpus, object->cpuset) > 0)
        member_set_text(node, "cpus", cpus);
}

/* The first object of this type that holds all of these CPUs, or NULL. */
static hwloc_obj_t holder_of(const HwlocWalk *walk, hwloc_obj_type_t type,
                             hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t object = NULL;
    while (!hwloc_bitmap_iszero(cpus) &&
           (object = hwloc_get_next_obj_by_type(walk->topology, type, object)))
        if (hwloc_bitmap_isincluded(cpus, object->cpuset))
            break;
    return object;
}

/* A NUMA node that spans sockets, as with NUMA switched off, is left out. */
static void add_cpus(HwlocWalk *walk)
{
    hwloc_obj_t object = NULL;
    while ((object = hwloc_get_next_obj_by_type(walk->topology, HWLOC_OBJ_PACKAGE, object)))
        add_cpu_node(walk, object, NODE_SOCKET, NO_NODE);
    bool has_sockets = walk->objects.count > 0;
    while ((object = hwloc_get_next_obj_by_type(walk->topology, HWLOC_OBJ_NUMANODE, object))) {
        int socket = node_of(walk, holder_of(walk, HWLOC_OBJ_PACKAGE, object->cpuset));
        if (socket != NO_NODE || (!has_sockets && !hwloc_bitmap_iszero(object->cpuset)))
            add_cpu_node(walk, object, NODE_NUMA, socket);
    }
}

static const char *info_below(hwloc_obj_t device, const char *name)
{
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        if (hwloc_obj_get_info_by_name(child, name))
            return hwloc_obj_get_info_by_name(child, name);
    return NULL;
}

/* NODE_MACHINE for a device that has no bearing on GPU traffic. A server's management chip is of
 * the display class too, but from none of these makers. */
static NodeKind kind_of(hwloc_obj_t device)
{
    if (device->type != HWLOC_OBJ_PCI_DEVICE)
        return NODE_MACHINE;
    unsigned vendor = device->attr->pcidev.vendor_id, class = device->attr->pcidev.class_id;
    if (text_equal(device->subtype, "NVSwitch") ||
        (vendor == VENDOR_NVIDIA && class == CLASS_OTHER_BRIDGE))
        return NODE_NVSWITCH;
    bool makes_gpus = vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD || vendor == VENDOR_INTEL;
    bool accelerates = class >> 8 == CLASS_ACCELERATOR && vendor == VENDOR_AMD;
    if ((makes_gpus && class >> 8 == CLASS_DISPLAY) || accelerates)
        return NODE_GPU;
    /* A card's further ports and virtual functions share the first one's link. */
    bool is_nic = class >> 8 == CLASS_NETWORK || class == CLASS_INFINIBAND;
    hwloc_obj_t before = device->prev_sibling;
    bool repeats = before && before->type == HWLOC_OBJ_PCI_DEVICE &&
                   before->attr->pcidev.vendor_id == vendor &&
                   before->attr->pcidev.class_id >> 8 == class >> 8 &&
                   (before->attr->pcidev.dev == device->attr->pcidev.dev ||
                    device->parent->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI);
    return is_nic && !repeats ? NODE_NIC : NODE_MACHINE;
}

static const struct hwloc_pcidev_attr_s *pci_of(hwloc_obj_t object)
{
    return object->type == HWLOC_OBJ_BRIDGE ? &object->attr->bridge.upstream.pci
                                            : &object->attr->pcidev;
}

/* The parts in and below `object`; with a `vendor`, only that maker's GPUs. */
static size_t count_parts(hwloc_obj_t object, unsigned vendor)
{
    NodeKind kind = kind_of(object);
    size_t count =
        vendor ? kind == NODE_GPU && pci_of(object)->vendor_id == vendor : kind != NODE_MACHINE;
    for (hwloc_obj_t child = object->io_first_child; child; child = child->next_sibling)
        count += count_parts(child, vendor);
    return count;
}

static json_t *add_pci_node(HwlocWalk *walk, hwloc_obj_t object, NodeKind kind, int parent,
                            double rate)
{
    const struct hwloc_pcidev_attr_s *pci = pci_of(object);
    json_t *node = add_node(walk, object, kind, parent);
    AUTO_FREE char *bus_id =
        text_format("%04x:%02x:%02x.%u", (unsigned)pci->domain, pci->bus, pci->dev, pci->func);
    member_set_text(node, "bus_id", bus_id);
    member_set_number(node, "rate", rate > 0 ? rate : NAN);
    return node;
}

static void describe_gpu(json_t *node, hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = pci_of(device);
    const char *model = info_below(device, "GPUModel"), *amd = info_below(device, "AMDUUID");
    AUTO_FREE char *pci_id = text_format("%04x:%04x", pci->vendor_id, pci->device_id);
    AUTO_FREE char *uuid =
        amd ? text_format("GPU-%s", amd) : text_copy(info_below(device, "NVIDIAUUID"));
    member_set_text(node, "name", model ? model : hwloc_obj_get_info_by_name(device, "PCIDevice"));
    member_set_text(node, "uuid", uuid);
    fact_set_text(node, FACT_PCI_ID, pci_id);
    fact_set_text(node, FACT_VENDOR,
                  pci->vendor_id == VENDOR_NVIDIA ? "nvidia"
                  : pci->vendor_id == VENDOR_AMD  ? "amd"
                                                  : "intel");
}

/* RDMA's name for it is the one that NCCL and nvidia-smi use. */
static const char *nic_name(hwloc_obj_t device)
{
    const char *name = NULL;
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE &&
            (!name || hwloc_obj_get_info_by_name(child, "NodeGUID")))
            name = child->name;
    return name;
}

static void add_below(HwlocWalk *walk, hwloc_obj_t hub, int parent, double inherited);

/* `port_rate` is the other end's view of the link. Either end may have been read at idle. */
static void add_attached(HwlocWalk *walk, hwloc_obj_t object, int parent, double port_rate)
{
    if (count_parts(object, 0) == 0)
        return;
    double rate = fmax(port_rate, pci_of(object)->linkspeed);
    if (object->type == HWLOC_OBJ_PCI_DEVICE) {
        NodeKind kind = kind_of(object);
        json_t *node = add_pci_node(walk, object, kind, parent, rate);
        if (kind == NODE_GPU)
            describe_gpu(node, object);
        else if (kind == NODE_NIC)
            member_set_text(node, "name", nic_name(object));
    } else if (count_parts(object, 0) == 1 && count_parts(object, pci_of(object)->vendor_id) == 1) {
        /* AMD's and Intel's cards have a switch of their own. */
        add_below(walk, object, parent, rate);
    } else {
        add_pci_node(walk, object, NODE_SWITCH, parent, rate);
        add_below(walk, object, last_node(walk), 0);
    }
}

/* The bridges right below a host bridge or a switch's upstream port are its ports. */
static void add_below(HwlocWalk *walk, hwloc_obj_t hub, int parent, double inherited)
{
    for (hwloc_obj_t port = hub->io_first_child; port; port = port->next_sibling) {
        if (port->type != HWLOC_OBJ_BRIDGE) {
            add_attached(walk, port, parent, inherited);
            continue;
        }
        for (hwloc_obj_t child = port->io_first_child; child; child = child->next_sibling)
            add_attached(walk, child, parent, fmax(inherited, pci_of(port)->linkspeed));
    }
}

static void add_host_bridges(HwlocWalk *walk)
{
    hwloc_obj_t bridge = NULL;
    while ((bridge = hwloc_get_next_bridge(walk->topology, bridge))) {
        if (bridge->attr->bridge.upstream_type != HWLOC_OBJ_BRIDGE_HOST || !count_parts(bridge, 0))
            continue;
        hwloc_const_cpuset_t cpus = hwloc_get_non_io_ancestor_obj(walk->topology, bridge)->cpuset;
        int parent = node_of(walk, holder_of(walk, HWLOC_OBJ_NUMANODE, cpus));
        if (parent == NO_NODE)
            parent = node_of(walk, holder_of(walk, HWLOC_OBJ_PACKAGE, cpus));
        add_node(walk, bridge, NODE_HOST_BRIDGE, parent);
        add_below(walk, bridge, last_node(walk), 0);
    }
}

/* hwloc keeps these links as a matrix in MB/s. */
static void add_links(const HwlocWalk *walk, json_t *links, const char *matrix_name, LinkKind kind)
{
    unsigned count = 1;
    struct hwloc_distances_s *matrix;
    if (hwloc_distances_get_by_name(walk->topology, matrix_name, &count, &matrix, 0) != 0 || !count)
        return;
    for (size_t row = 0; row < matrix->nbobjs; row++)
        for (size_t column = row + 1; column < matrix->nbobjs; column++) {
            double rate = fmax((double)matrix->values[row * matrix->nbobjs + column],
                               (double)matrix->values[column * matrix->nbobjs + row]);
            int from = rate > 0 ? node_of(walk, matrix->objs[row]) : NO_NODE;
            int to = rate > 0 ? node_of(walk, matrix->objs[column]) : NO_NODE;
            if (from != NO_NODE && to != NO_NODE)
                json_array_append_new(links,
                                      json_pack("{si si ss sf}", "from", from, "to", to, "kind",
                                                link_kind_name(kind), "rate", rate / 1000));
        }
    hwloc_distances_release(walk->topology, matrix);
}

static json_t *describe_cpu(hwloc_topology_t topology)
{
    hwloc_obj_t package = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, NULL);
    json_t *cpu = json_object();
    if (!package)
        return cpu;
    bool is_power = text_starts_with(hwloc_obj_get_info_by_name(package, "CPUModel"), "POWER");
    member_set_text(cpu, "vendor",
                    is_power ? "IBM" : hwloc_obj_get_info_by_name(package, "CPUVendor"));
    static const char *const numbers[][2] = {{"family", "CPUFamilyNumber"},
                                             {"model", "CPUModelNumber"}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *text = hwloc_obj_get_info_by_name(package, numbers[i][1]);
        int number;
        if (text && text_to_int(text, 0, INT_MAX, &number))
            member_set_number(cpu, numbers[i][0], number);
    }
    return cpu;
}

json_t *graph_from_hwloc(hwloc_topology_t topology)
{
    HwlocWalk walk = {.topology = topology, .nodes = json_array()};
    add_cpus(&walk);
    add_host_bridges(&walk);
    json_t *links = json_array();
    add_links(&walk, links, "NVLinkBandwidth", LINK_NVLINK);
    add_links(&walk, links, "XGMIBandwidth", LINK_XGMI);
    free(walk.objects.items);
    return json_pack("{so so so}", "cpu", describe_cpu(topology), "nodes", walk.nodes, "links",
                     links);
}
