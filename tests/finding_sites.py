"""Find, in the package's source, each place where an error or a warning is made."""

import ast
import re
from dataclasses import dataclass

GAP = "…"  # stands for a value that a message fills in
NO_FACTS = {None, "code", "severity", "place", "message", "of_data", "facts", "fails"}


@dataclass(frozen=True)
class Site:
    where: str
    codes: tuple[str, ...]  # empty if the call has no literal code
    severity: str
    message: str
    facts: tuple[str, ...]


def sites(package):
    trees = {path.relative_to(package.parent): ast.parse(path.read_text()) for path in sorted(package.rglob("*.py"))}
    classes = [node for tree in trees.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    errors = {"BiotopeError"}
    while more := {each.name for each in classes if errors & set(map(ast.unparse, each.bases))} - errors:
        errors |= more
    # A class whose constructor takes no code gives its own, in its call of `super().__init__`.
    self_coding = {each.name for each in classes if (init := _constructor(each)) and not _takes_code(init)}
    default_codes = {each.name: _default_code(init) for each in classes if (init := _constructor(each))}
    for path, tree in trees.items():
        for call, scopes in _calls(tree, ()):
            name = _called(call)
            in_error = any(isinstance(scope, ast.ClassDef) and scope.name in errors for scope in scopes)
            raises = name in errors - self_coding or (name == "__init__" and in_error)
            code = _argument(call, "code", {"Finding": 3, "Check": 0}.get(name))  # a check's name is its finding's code
            if isinstance(code, ast.Name):
                code = _assigned(code.id, scopes, call.lineno) or code
            codes = _literals(code or default_codes.get(name))
            if not (codes or raises or name in ("Finding", "error", "warn", "Limitation")):
                continue
            function = next((scope for scope in reversed(scopes) if isinstance(scope, ast.FunctionDef)), None)
            message = _pattern(_argument(call, "message") or next(iter(call.args), None), (*scopes, tree), call.lineno)
            passes_findings_on = raises and not code and len(call.args) == 1 and not _is_text(call.args[0], message)
            if "fails" in [each.arg for each in call.keywords] or name == "Check":  # its message is made in SQL
                yield Site(f"{path}:{call.lineno}", codes, _severity(call), GAP, ())
                continue
            if not codes and (passes_findings_on or _passes_code_on(code, function) or _is_base(path, name)):
                continue
            yield Site(f"{path}:{call.lineno}", codes, _severity(call), message, _facts(call, scopes))


def _calls(node, scopes):
    """Each call, with the classes and functions around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call):
            yield child, scopes
        yield from _calls(child, (*scopes, child) if isinstance(child, ast.ClassDef | ast.FunctionDef) else scopes)


def _called(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _is_base(path, name):
    """Whether this is BiotopeError's own call of Exception's constructor."""
    return path.name == "errors.py" and name == "__init__"


def _constructor(class_):
    return next((each for each in class_.body if getattr(each, "name", "") == "__init__"), None)


def _takes_code(function):
    return "code" in [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]


def _default_code(function):
    defaults = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
    return next((default for parameter, default in defaults if parameter.arg == "code"), None)


def _passes_code_on(code, function):
    """Whether the code was written elsewhere: it is the function's parameter, another finding's, or a check's."""
    if code and re.match(r"(check|failed)\.name\b|\w*code\w*\((check|failed)\b", ast.unparse(code)):
        return True
    if isinstance(code, ast.Attribute):
        return code.attr == "code"
    return isinstance(code, ast.Name) and code.id == "code" and function and _takes_code(function)


def _argument(call, keyword, position=None):
    positional = call.args[position] if position is not None and position < len(call.args) else None
    return next((each.value for each in call.keywords if each.arg == keyword), positional)


def _literals(node):
    """The texts of `"a"` or of `"a" if ... else "b"`."""
    if isinstance(node, ast.IfExp):
        both = _literals(node.body), _literals(node.orelse)
        return (*both[0], *both[1]) if all(both) or (both[0] and _passes_code_on(node.orelse, None)) else ()
    return (node.value,) if isinstance(node, ast.Constant) and isinstance(node.value, str) else ()


def _is_text(node, pattern):
    source = ast.unparse(node)
    return pattern != GAP or isinstance(node, ast.JoinedStr) or source.startswith("str(") or source.endswith("message")


def _severity(call):
    name = _called(call)
    if given := _argument(call, "severity", 2 if name == "Finding" else None):
        return " or ".join(sorted(_literals(given))) or "error or warning"
    return "warning" if "warn" in name or name == "Limitation" else "error"


def _assigned(name, scopes, line):
    """The last value that a variable was given above a line, in the innermost scope that gives it one."""
    functions = [scope for scope in reversed(scopes) if isinstance(scope, ast.FunctionDef)]
    modules = [scope.body for scope in scopes if isinstance(scope, ast.Module)]
    for nodes in (*map(ast.walk, functions), *modules):
        values = []
        for node in nodes:
            if isinstance(node, ast.Assign) and node.lineno < line:
                target, value = node.targets[0], node.value
                is_unpacked = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
                pairs = zip(target.elts, value.elts, strict=False) if is_unpacked else [(target, value)]
                values += [each for variable, each in pairs if getattr(variable, "id", None) == name]
        if values:
            return max(values, key=lambda each: each.lineno)
    return None


def _pattern(node, scopes, line):
    """A message's fixed words, with a gap for each part that varies."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_pattern(part, scopes, line) for part in parts)
        case ast.FormattedValue(value=ast.Name() as name):
            return _pattern(name, scopes, line)
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _pattern(left, scopes, line) + _pattern(right, scopes, line)
        case ast.Name(id=name) if value := _assigned(name, scopes, line):
            return _pattern(value, scopes, value.lineno)
    return GAP


def _facts(call, scopes):
    names = [each.arg for each in call.keywords if each.arg not in NO_FACTS]
    given = [_argument(call, "facts", 4 if _called(call) == "Finding" else None)]
    for node in (*given, *(each.value for each in call.keywords if each.arg is None)):
        value = _assigned(node.id, scopes, call.lineno) if isinstance(node, ast.Name) else node
        names += [name for key in getattr(value, "keys", ()) for name in _literals(key)]
    return tuple(names)
