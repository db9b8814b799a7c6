"""Runs in gdb, which stands at the start of `main`. Prints what gdb shows of the variables until `main` returns.

A row is `@`, the depth of a frame, its function, its line, and `name=value` for each number that gdb can show.
It stops at each instruction, and prints the callers only where a function starts. With `is_reference` set, it leaves
nothing out.
"""

import re

import gdb


def numbers(name, value):
    """The name and the text of each number in `value`. A pointer counts only if it points into a variable with a name."""
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            yield from numbers(f"{name}.{field.name}", value[field])
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        for index in range(min(kind.range()[1] + 1, 4)):
            yield from numbers(f"{name}[{index}]", value[index])
    elif not value.is_optimized_out:
        if kind.code == gdb.TYPE_CODE_PTR:
            target = re.search(r"<(\w+(\+\d+)?)>", str(value))
            yield name, target.group(1) if target else "elsewhere"
        else:
            yield name, value.format_string(format="d") if kind.code == gdb.TYPE_CODE_INT else str(value)


def show(frame, depth):
    line, block, shown = frame.find_sal().line, frame.block(), []
    while True:
        # Up to the line that declares it, a variable in memory holds anything.
        for symbol in (symbol for symbol in block if symbol.needs_frame or symbol.addr_class == gdb.SYMBOL_LOC_CONST):
            try:
                value = symbol.value(frame)
                if is_reference or symbol.line < line or (symbol.line == line and value.address is None):
                    shown += [f"{name}={text}" for name, text in numbers(f"{symbol.name}:{symbol.line}", value)]
            except gdb.error as error:
                if not is_reference and "optimized out" not in str(error):
                    shown.append(f"{symbol.name}:{symbol.line}={str(error).replace(' ', '_')}")
        if block.function:
            break
        block = block.superblock
    print("@", depth, block.function.name, line, *shown)


def frames():
    frame = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


gdb.execute("set suppress-cli-notifications on")
gdb.execute("set trust-readonly-sections on")
source = gdb.newest_frame().find_sal().symtab.filename
row, last_depth = None, 0
while (stack := list(frames()))[-1].name() == "main":
    place = stack[0].find_sal()
    # Code without a line of its own seems to go on with whichever row lies before it.
    row = place.pc if place.pc in (stack[0].pc(), row) else None
    for inner, frame in enumerate(stack if len(stack) > last_depth else stack[:1]):
        symtab = frame.find_sal().symtab
        if symtab and symtab.filename == source and (is_reference or inner or row):
            show(frame, len(stack) - inner)
    last_depth = len(stack)
    gdb.execute("stepi", to_string=True)
