/* hwloc binds only through a loaded topology, which takes about 10 ms in each worker on a server
 * of 224 CPUs, and it cannot give back the exact policy that it found. So this asks the kernel. */
#include "device/numa.h"

#include "device/sysfs.h"

#include <hwloc/bitmap.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODES "/sys/devices/system/node"
#define MAX_NODES 1024
#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

/* What numa_enter changed. */
static struct {
    bool moved, has_policy;
    cpu_set_t cpus;
    int policy;
    unsigned long policy_nodes[MAX_NODES / WORD_BITS];
} before;

/* Takes over `list`, which reads like "0-15,32-47". */
static Indices parse_list(char *list)
{
    AUTO_FREE char *text = list;
    Indices members = {0};
    hwloc_bitmap_t set = alloc_checked(hwloc_bitmap_alloc());
    if (text && hwloc_bitmap_list_sscanf(set, text) == 0)
        for (int i = hwloc_bitmap_first(set); i >= 0 && i < CPU_SETSIZE;
             i = hwloc_bitmap_next(set, i))
            LIST_ADD(members, i);
    hwloc_bitmap_free(set);
    return members;
}

static bool allowed_cpus_of(int node, cpu_set_t *cpus)
{
    cpu_set_t allowed;
    CPU_ZERO(cpus);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    AUTO_INDICES Indices members = parse_list(sysfs_text(NODES "/node%d/cpulist", node));
    FOR_EACH(cpu, members)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, cpus);
    return CPU_COUNT(cpus) > 0;
}

Indices numa_nodes(void)
{
    return parse_list(sysfs_text(NODES "/has_cpu"));
}

Indices numa_allowed_nodes(void)
{
    AUTO_INDICES Indices nodes = numa_nodes();
    Indices allowed = {0};
    cpu_set_t cpus;
    FOR_EACH(node, nodes)
        if (allowed_cpus_of(node, &cpus))
            LIST_ADD(allowed, node);
    return allowed;
}

int numa_farthest(int node)
{
    AUTO_INDICES Indices online = parse_list(sysfs_text(NODES "/online"));
    AUTO_INDICES Indices candidates = numa_nodes();
    AUTO_FREE char *row = sysfs_text(NODES "/node%d/distance", node);
    AUTO_STRINGS Strings distances = strings_split(row, " ");
    int farthest = -1, longest = 0, distance = 0;
    for (size_t i = 0; i < online.count && i < distances.count; i++)
        if (online.items[i] != node && indices_contain(&candidates, online.items[i]) &&
            text_to_int(distances.items[i], 0, INT_MAX, &distance) && distance > longest) {
            farthest = online.items[i];
            longest = distance;
        }
    return farthest;
}

/* Containers often forbid memory policies. Running on the node then places memory there too. */
bool numa_enter(int node)
{
    if (node < 0 || node >= MAX_NODES)
        return false;
    cpu_set_t cpus;
    before.moved = allowed_cpus_of(node, &cpus) &&
                   sched_getaffinity(0, sizeof before.cpus, &before.cpus) == 0 &&
                   sched_setaffinity(0, sizeof cpus, &cpus) == 0;
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    before.has_policy =
        syscall(SYS_get_mempolicy, &before.policy, before.policy_nodes, MAX_NODES, NULL, 0) == 0 &&
        syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, MAX_NODES) == 0;
    return before.moved || before.has_policy;
}

void numa_leave(void)
{
    if (before.moved)
        before.moved = sched_setaffinity(0, sizeof before.cpus, &before.cpus) != 0;
    if (before.has_policy)
        before.has_policy =
            syscall(SYS_set_mempolicy, before.policy, before.policy_nodes, MAX_NODES) != 0;
}

int numa_node_of(void *address)
{
    int node = -1;
    bool told = syscall(SYS_get_mempolicy, &node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR) == 0;
    return told ? node : -1;
}
