"""Prints figures about how dense the source is: `python bench/readability.py [-v] [PATH...]`.

With -v it also lists each place that it counts.
"""

import ast
import statistics
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src" / "tasuki"


def is_sequence(node):
    text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return text or isinstance(node, ast.JoinedStr | ast.List | ast.Tuple)


def is_condition(node):
    negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    cast = isinstance(node, ast.Call) and ast.unparse(node.func) == "bool"
    return negation or cast or isinstance(node, ast.Compare | ast.BoolOp)


def multiplies_by_a_boolean(node):
    """Without types, a text or a list times a bare name counts too."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    if is_condition(node.left) or is_condition(node.right):
        return True
    return is_sequence(node.left) and isinstance(node.right, ast.Name | ast.Attribute)


def findings(source):
    """Yield the kind and the line number of everything that is counted."""
    for number, line in enumerate(source.splitlines(), 1):
        if len(line) > 100:
            yield "long line", number
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.IfExp):
            yield "conditional expression", node.lineno
        elif isinstance(node, ast.NamedExpr):
            yield ":=", node.lineno
        elif multiplies_by_a_boolean(node):
            yield "boolean factor", node.lineno


def main(arguments):
    roots = [Path(name) for name in arguments if name != "-v"] or [SOURCE]
    paths = [path for root in roots for path in ([root] if root.is_file() else root.rglob("*.py"))]
    lengths, kinds = [], []
    for path in sorted(paths):
        source = path.read_text("utf-8")
        lengths.append(len(source.splitlines()))
        for kind, number in findings(source):
            kinds.append(kind)
            if "-v" in arguments:
                print(f"{path}:{number}: {kind}")

    thousands = sum(lengths) / 1000
    print(f"Lines: {sum(lengths):,} in {len(paths)} files")
    print(f"Lines in a file, median / largest: {statistics.median(lengths):.0f} / {max(lengths)}")
    print(f"Lines over 100 columns: {kinds.count('long line') / thousands / 10:.1f}%")
    conditionals = kinds.count("conditional expression") / thousands
    print(f"Conditional expressions in 1,000 lines: {conditionals:.1f}")
    print(f":= in 1,000 lines: {kinds.count(':=') / thousands:.1f}")
    print(f"A value multiplied by a boolean: {kinds.count('boolean factor')}")


if __name__ == "__main__":
    main(sys.argv[1:])
