"""Where the C source writes facts and where it reads them, told from its text."""

import re
from collections import defaultdict

FACT = r"\b(?:FACT|HOST)_[A-Z0-9_]+\b"
SETTERS = {"fact_set", "fact_set_number", "fact_set_text", "fact_set_flag", "fact_append"}
# A call whose second argument is no constant.
VARIABLE = r"\s*\((?:[^,()]|\([^()]*\))*,\s*(?!FACT_|HOST_)\w"
DEFINITION = re.compile(r"^(?:#define (\w+)\(((?:.*\\\n)*.*)|\w[^\n(=]*?(\w+)\([^;{]*\)\n\{\n"
                        r"((?:.*\n)*?)\})", re.M)


def code_of(path):
    """Without comments and the insides of strings."""
    token = r'/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\''
    code = re.sub(token, lambda match: "" if match[0][0] == "/" else '""', path.read_text())
    # Setting the member of a fact's name sets the fact.
    return re.sub(r"\bmember_set(\w*\([^,()]*, )fact_catalog\[(\w+)\]\.name", r"fact_set\1\2", code)


def sets_a_variable_fact(code):
    return any(re.search(rf"\b{setter}{VARIABLE}", code) for setter in SETTERS)


def setters_in(code):
    """The model's setters, and the functions and macros here that pass a fact on to one."""
    found, count = set(SETTERS), 0
    while len(found) > count:
        count = len(found)
        names = "|".join(found)
        for macro, expansion, function, body in DEFINITION.findall(code):
            if re.search(rf"\b(?:{names})\b", expansion) or (
                    re.search(rf"\b(?:{names}){VARIABLE}", body)):
                found.add(macro or function)
    return found


def enclosing(code, position):
    """The names of the call and of the table that a position lies in; None for either it lacks."""
    call, depth = None, 0
    for at in range(position - 1, -1, -1):
        depth += (code[at] in ")}") - (code[at] in "({")
        if depth < 0:
            depth = 0
            before = code[max(0, at - 80):at]
            table = re.search(r"(\w+)\[\w*\] = $", before)
            if table or before.endswith("\n"):
                return call, table and table[1]
            name = re.search(r"(\w+)$", before)
            call = call or (name[1] if name and code[at] == "(" else None)
    return call, None


def table_is_written(path, code, table):
    """A table whose facts are also read only passes on what something else wrote."""
    if re.search(rf"\bfact_(?:number|int|text|get|known)\([^;,]*, {table}\[", code):
        return False
    if re.search(r"\bfact_\w+\(", code):
        return sets_a_variable_fact(code)
    # A file of rows alone serves the files beside it.
    return any(sets_a_variable_fact(code_of(other)) for other in path.parent.glob("*.c"))


def uses(paths):
    """({fact: the files that write it}, {fact: the files that name it otherwise})"""
    writes, reads = defaultdict(set), defaultdict(set)
    for path in paths:
        code = code_of(path)
        setters = setters_in(code)
        for match in re.finditer(FACT, code):
            call, table = enclosing(code, match.start())
            if code[:match.start()].rstrip().endswith(("==", "!=", "case")):
                written = False
            elif table:
                written = table_is_written(path, code, table)
            else:
                # Outside any call, it is chosen for a variable.
                written = call in setters if call else sets_a_variable_fact(code)
            (writes if written else reads)[match[0]].add(path)
    return writes, reads
