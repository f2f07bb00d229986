/* Paths and rings: known machines by hand, random ones against trying every order. */
#include "hardware/links/ring.h"
#include "model/sections/topology.h"
#include "support/unit.h"

#include <stdlib.h>

static json_t *part_of(Report *report, const char *name)
{
    json_t *section = report_section(report, TOPOLOGY_SECTION);
    if (!member_known(section, "graph"))
        member_set(section, "graph", json_pack("{s[] s[]}", "nodes", "links"));
    return json_object_get(json_object_get(section, "graph"), name);
}

static int add_node(Report *report, const char *kind, int parent, double rate)
{
    json_t *nodes = part_of(report, "nodes");
    json_array_append_new(nodes,
                          json_pack("{ss si sf}", "kind", kind, "parent", parent, "rate", rate));
    return (int)json_array_size(nodes) - 1;
}

static int add_gpu(Report *report, int parent, double rate)
{
    int node = add_node(report, "gpu", parent, rate), index = report_next_index(report);
    Device *device = report_add_device(report, index, NULL);
    device->bus_id = text_format("%04x:01:00.0", index);
    member_set_text(json_array_get(part_of(report, "nodes"), (size_t)node), "bus_id",
                    device->bus_id);
    return node;
}

static void add_nvlink(Report *report, int from, int to, double rate)
{
    json_array_append_new(part_of(report, "links"),
                          json_pack("{si si sf}", "from", from, "to", to, "rate", rate));
}

/* Two sockets with two switches each; GPU n is on switch n % 4, so index order is the worst. */
static Report *interleaved_server(void)
{
    Report *report = report_new("topo");
    int switches[4];
    for (int socket = 0; socket < 2; socket++) {
        int bridge = add_node(report, "host-bridge", add_node(report, "socket", -1, 0), 0);
        switches[socket] = add_node(report, "switch", bridge, 15.75);
        switches[socket + 2] = add_node(report, "switch", bridge, 15.75);
    }
    for (int gpu = 0; gpu < 8; gpu++)
        add_gpu(report, switches[gpu % 4], 15.75);
    return report;
}

TEST(paths_have_classes_and_share_links)
{
    AUTO_REPORT Report *report = interleaved_server();
    AUTO_GRAPH Graph *graph = graph_of(report);
    GraphPath near = graph_path(graph, 0, 4), bridge = graph_path(graph, 0, 2),
              far = graph_path(graph, 0, 1);
    assert_true(near.class == PATH_PIX && !near.through_cpu && !near.assumed);
    assert_true(bridge.class == PATH_PHB && bridge.through_cpu && !bridge.crosses_sockets);
    assert_true(far.class == PATH_SYS && far.crosses_sockets && far.assumed);
    assert_near(near.bandwidth, 13.1, 0.1);
    assert_false(graph_pairs_share_link(graph, 0, 4, 2, 6));
    assert_false(graph_pairs_share_link(graph, 0, 2, 1, 3));
    assert_true(graph_pairs_share_link(graph, 0, 2, 4, 6));
    assert_true(graph_pairs_share_link(graph, 0, 1, 3, 2));
    assert_true(graph_pairs_share_link(graph, 0, 4, 4, 2));
}

TEST(hops_that_share_a_link_share_its_rate)
{
    AUTO_REPORT Report *report = interleaved_server();
    AUTO_GRAPH Graph *graph = graph_of(report);
    Indices by_index = {(int[]){0, 1, 2, 3, 4, 5, 6, 7}, 8};
    AUTO_RING GpuRing plain = ring_predict(graph, &by_index), best = ring_best(graph, &by_index);
    assert_int_equal(plain.socket_crossings, 8);
    assert_int_equal(plain.limiting_share, 4);
    assert_int_equal(graph->links.items[plain.limiting_link].kind, LINK_SOCKET);
    assert_near(plain.bandwidth, graph->links.items[plain.limiting_link].usable / 4, 1e-9);
    assert_true(best.exact && best.socket_crossings == 2 && best.cpu_hops == 4);
    assert_near(best.bandwidth, 13.1, 0.1);
}

TEST(two_uses_of_one_card_cross_no_link)
{
    AUTO_REPORT Report *report = report_new("check");
    add_gpu(report, add_node(report, "socket", -1, 0), 63);
    fact_set_number(report_add_device(report, 1, NULL)->facts, FACT_SAME_AS, 0);
    AUTO_GRAPH Graph *graph = graph_of(report);
    AUTO_RING GpuRing ring = ring_best(graph, &(Indices){(int[]){0, 1}, 2});
    assert_int_equal(graph->gpus.count, 1);
    assert_int_equal(graph_path(graph, 0, 1).class, PATH_SAME_CARD);
    assert_true(ring.order.count == 2 && !known(ring.bandwidth) && ring.limiting_link == NO_LINK);
}

static int below(unsigned *seed, int limit)
{
    return (int)(rand_r(seed) / (RAND_MAX + 1.0) * limit);
}

static Report *random_machine(unsigned *seed, int gpu_count)
{
    static const double rates[] = {3.94, 7.88, 15.75, 15.75, 31.5, 31.5, 63};
    Report *report = report_new("topo");
    AUTO_INDICES Indices sockets = {0}, hubs = {0}, gpus = {0};
    int socket_count = 1 + below(seed, 3);
    do {
        LIST_ADD(sockets, add_node(report, "socket", -1, 0));
        LIST_ADD(hubs, add_node(report, "host-bridge", sockets.items[sockets.count - 1], 0));
    } while (--socket_count > 0);
    for (int left = below(seed, 5) + gpu_count; left > 0; left--) {
        int parent = hubs.items[below(seed, (int)hubs.count)];
        double rate = rates[below(seed, COUNT_OF(rates))];
        if (left > gpu_count)
            LIST_ADD(hubs, add_node(report, "switch", parent, rate));
        else
            LIST_ADD(gpus, add_gpu(report, parent, rate));
    }
    int fabric = add_node(report, "nvswitch", hubs.items[0], 1);
    int meshed = below(seed, 4) * 25, switched = below(seed, 4) ? 0 : 80,
        to_cpu = below(seed, 4) ? 0 : 70;
    FOR_EACH(gpu, gpus) {
        FOR_EACH(peer, gpus)
            if (peer < gpu && below(seed, 100) < meshed)
                add_nvlink(report, gpu, peer, 14 * (1 + below(seed, 3)));
        if (below(seed, 100) < switched)
            add_nvlink(report, gpu, fabric, 25 * (1 + below(seed, 6)));
        if (below(seed, 100) < to_cpu)
            add_nvlink(report, gpu, sockets.items[below(seed, (int)sockets.count)], 40);
    }
    return report;
}

/* Fails if any completion of `order` to `wanted` GPUs beats `claimed`. */
static void try_every_order(const Graph *graph, Indices *order, size_t wanted,
                            const GpuRing *claimed)
{
    if (order->count == wanted) {
        AUTO_RING GpuRing ring = ring_predict(graph, order);
        assert_false(ring_is_better(&ring, claimed));
        return;
    }
    FOR_EACH(gpu, graph->gpus)
        if (!indices_contain(order, gpu) && (order->count == 0 || gpu > order->items[0])) {
            order->items[order->count++] = gpu;
            try_every_order(graph, order, wanted, claimed);
            order->count--;
        }
}

static void assert_is_ring_of(const Graph *graph, const GpuRing *ring, size_t wanted)
{
    AUTO_INDICES Indices distinct = {0};
    FOR_EACH(gpu, ring->order)
        if (indices_contain(&graph->gpus, gpu))
            indices_add_once(&distinct, gpu);
    assert_int_equal(distinct.count, wanted);
    assert_int_equal(ring->order.count, wanted);
}

TEST(search_matches_brute_force)
{
    unsigned seed = 1;
    size_t beat_tree_order = 0;
    for (int trial = 0; trial < 700; trial++) {
        int count = 2 + trial % (RING_EXACT_GPUS - 1);
        AUTO_REPORT Report *report = random_machine(&seed, count);
        AUTO_GRAPH Graph *graph = graph_of(report);
        size_t wanted = (size_t)(trial % 3 ? count : 2 + below(&seed, count - 1));
        AUTO_RING GpuRing ring = ring_pick(graph, &graph->gpus, wanted);
        assert_true(ring.exact);
        assert_is_ring_of(graph, &ring, wanted);
        try_every_order(graph, &(Indices){(int[RING_EXACT_GPUS]){0}, 0}, wanted, &ring);
        AUTO_RING GpuRing plain = ring_predict(graph, &(Indices){graph->gpus.items, wanted});
        beat_tree_order += ring_is_better(&ring, &plain);
    }
    /* Otherwise the machines would be too easy to test the search. */
    assert_true(beat_tree_order > 100);
}

TEST(a_claim_of_exactness_holds_beyond_eight)
{
    unsigned seed = 2;
    size_t claims = 0;
    for (int trial = 0; trial < 30; trial++) {
        AUTO_REPORT Report *report = random_machine(&seed, 12);
        AUTO_GRAPH Graph *graph = graph_of(report);
        AUTO_RING GpuRing ring = ring_pick(graph, &graph->gpus, 4);
        claims += ring.exact;
        if (ring.exact)
            try_every_order(graph, &(Indices){(int[4]){0}, 0}, 4, &ring);
    }
    assert_true(claims > 0);
}

TEST(large_machines_get_a_ring_and_an_honest_label)
{
    unsigned seed = 3;
    size_t inexact = 0;
    for (int trial = 0; trial < 10; trial++) {
        AUTO_REPORT Report *report = random_machine(&seed, 72);
        AUTO_GRAPH Graph *graph = graph_of(report);
        AUTO_RING GpuRing ring = ring_best(graph, &graph->gpus),
                          plain = ring_predict(graph, &graph->gpus);
        assert_is_ring_of(graph, &ring, 72);
        assert_false(ring_is_better(&plain, &ring));
        inexact += !ring.exact;
    }
    assert_true(inexact > 0);
}

TEST(a_ring_of_nvlinks_is_found_among_many_gpus)
{
    enum { COUNT = 72, STRIDE = 29 };
    AUTO_REPORT Report *report = report_new("topo");
    int socket = add_node(report, "socket", -1, 0), gpus[COUNT];
    for (int i = 0; i < COUNT; i++)
        gpus[i] = add_gpu(report, socket, 15.75);
    for (int i = 0; i < COUNT; i++)
        add_nvlink(report, gpus[i], gpus[(i + STRIDE) % COUNT], 50);
    AUTO_GRAPH Graph *graph = graph_of(report);
    AUTO_RING GpuRing ring = ring_best(graph, &graph->gpus);
    assert_true(ring.exact && ring.cpu_hops == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_have_classes_and_share_links),
        cmocka_unit_test(hops_that_share_a_link_share_its_rate),
        cmocka_unit_test(two_uses_of_one_card_cross_no_link),
        cmocka_unit_test(search_matches_brute_force),
        cmocka_unit_test(a_claim_of_exactness_holds_beyond_eight),
        cmocka_unit_test(large_machines_get_a_ring_and_an_honest_label),
        cmocka_unit_test(a_ring_of_nvlinks_is_found_among_many_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
