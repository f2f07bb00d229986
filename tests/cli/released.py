"""A release's record in tests/released, and its command lines run on the present build."""

import json

from harness import ROOT
from interface import fields, metrics

RELEASED = ROOT / "tests" / "released" / "format-1"
REPORTS = RELEASED / "reports"


def record(name):
    return json.loads((RELEASED / f"{name}.json").read_text())


def offered(desk, calls):
    """The JSON fields and the metrics that these calls give between them."""
    found = {"fields": set(), "metrics": set()}
    for call in calls:
        if call["status"] != 2:
            arguments = f"{call['arguments']} --json --prometheus metrics.prom"
            found["fields"] |= fields(json.loads(desk.run(arguments, call["machine"]).stdout))
            found["metrics"] |= metrics(desk.read("metrics.prom"))
    return found
