"""What a script can see of gpuwhy, in a form that can be held against a release's record."""

import json
import re

JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
              float: "number"}


def fields(value, path=""):
    """{"PATH TYPE"} for all in a JSON value but nulls. A measurement's id and an insight's topic
    are part of the path, since scripts select by them."""
    found = {f"{path} {JSON_TYPES[type(value)]}"} if path and value is not None else set()
    if isinstance(value, dict):
        for name, member in value.items():
            found |= fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        selector = {".measurements": "id", ".insights": "topic"}.get(path)
        for item in value:
            found |= fields(item, f"{path}[{item[selector] if selector else ''}]")
    return found


def metrics(exposition):
    """{"NAME TYPE", "NAME{LABEL}"} for the series of a Prometheus file."""
    types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", exposition, re.MULTILINE))
    found = set()
    for name, labels in re.findall(r"^(\w+)(\{.*\})? \S+$", exposition, re.MULTILINE):
        names = re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels)
        found |= {f"{name} {types[name]}", *(f"{name}{{{label}}}" for label in names)}
    return found


def losses(saved, opened, path=""):
    """Where `opened` lacks or alters something of `saved`. It may add members, and add items
    after a list's own."""
    if isinstance(saved, dict) and isinstance(opened, dict):
        return [loss for name in saved for loss in (
            losses(saved[name], opened[name], f"{path}.{name}") if name in opened
            else [f"{path}.{name} is gone"])]
    if isinstance(saved, list) and isinstance(opened, list):
        if len(opened) < len(saved):
            return [f"{path} has {len(opened)} of its {len(saved)} items"]
        return [loss for at, item in enumerate(saved)
                for loss in losses(item, opened[at], f"{path}[{at}]")]
    if saved == opened and isinstance(saved, bool) == isinstance(opened, bool):
        return []
    return [f"{path} was {json.dumps(saved)[:80]} and is {json.dumps(opened)[:80]}"]
