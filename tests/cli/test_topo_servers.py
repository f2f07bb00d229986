"""gpuwhy topo on exports of real servers. What is expected is read from their XML."""

import pytest
from harness import FIXTURES, alarms, report_of

DGX2 = FIXTURES / "topology" / "hwloc" / "nvidiaDGX2.xml"
POWER8 = FIXTURES / "topology" / "hwloc" / "power8gpudistances.xml"
GEN3_X16 = pytest.approx(15.75, abs=0.01)


def gpus_under(tree, kind):
    """For each node of this kind with a GPU below it, in drawing order, those GPUs."""
    groups, above = [], []
    for node in tree:
        above[node["depth"]:] = [[]]
        if node["kind"] == kind:
            groups.append(above[-1])
        if node["kind"] == "gpu":
            for group in above:
                group.append(node["device"])
    return [group for group in groups if group]


def gpu_nodes(tree):
    return [node for node in tree if node["kind"] == "gpu"]


def runs_of(length, count=16):
    return [list(range(first, first + length)) for first in range(0, count, length)]


def test_a_dgx2_has_two_levels_of_pcie_switches():
    report = report_of("topo", DGX2)
    tree = report["topology"]["tree"]
    assert gpus_under(tree, "socket") == runs_of(8)
    assert gpus_under(tree, "host-bridge") == runs_of(4)
    assert sorted(gpus_under(tree, "switch")) == sorted(runs_of(4) + runs_of(2))
    assert [node["rate"] for node in gpu_nodes(tree)] == [GEN3_X16] * 16
    uplinks = report["topology"]["uplinks"]
    assert sorted(uplink["devices"] for uplink in uplinks) == sorted(runs_of(4) + runs_of(2))
    assert not alarms(report)


def test_the_ring_of_a_dgx2_stays_on_its_nvswitches():
    topology = report_of("topo", DGX2)["topology"]
    assert sum(node["kind"] == "nvswitch" for node in topology["tree"]) == 12
    for node in gpu_nodes(topology["tree"]):
        assert node["links"] == [{"kind": "nvlink", "to": "nvswitch", "count": 6, "rate": 150}]
    assert {cell for row in topology["paths"]["classes"] for cell in row} == {"X", "NV6"}
    ring = topology["ring"]
    assert sorted(ring["order"]) == list(range(16))
    assert (ring["cpu_hops"], ring["socket_crossings"], ring["assumed"]) == (0, 0, False)
    assert 0.8 * 150 < ring["bus_bandwidth"] < 150


def test_a_power8_joins_each_pair_of_gpus_and_their_socket_by_nvlink():
    report = report_of("topo", POWER8)
    topology = report["topology"]
    assert gpus_under(topology["tree"], "socket") == [[0, 1], [2, 3]]
    assert gpus_under(topology["tree"], "host-bridge") == [[0], [1], [2], [3]]
    assert topology["uplinks"] == []
    for node, peer in zip(gpu_nodes(topology["tree"]), [1, 0, 3, 2], strict=True):
        assert node["links"] == [
            {"kind": "nvlink", "to": "gpu", "count": 2, "rate": 40, "devices": [peer]},
            {"kind": "nvlink", "to": "cpu", "count": 2, "rate": 40},
        ]
    assert topology["paths"]["classes"][0] == ["X", "NV2", "SYS", "SYS"]
    assert not alarms(report)


def test_the_ring_of_a_power8_crosses_between_sockets_once_each_way():
    ring = report_of("topo", POWER8)["topology"]["ring"]
    order = ring["order"]
    assert sorted(order) == [0, 1, 2, 3]
    assert sum(gpu // 2 != order[hop - 1] // 2 for hop, gpu in enumerate(order)) == 2
    assert (ring["socket_crossings"], ring["exact"]) == (2, True)
    assert ring["limiting_hop"]["link"] == "the link between the sockets"
    pair = report_of("topo", POWER8, "--pick", "2")["topology"]["ring"]
    assert sorted(pair["order"]) in ([0, 1], [2, 3])
