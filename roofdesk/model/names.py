"""Short display names for kernels. Full names stay in the data; these only have to tell siblings apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache

from roofdesk.model.project import Project
from roofdesk.model.record import cached_by_identity
from roofdesk.model.runs import Kernel

MAX_STEM = 36
MAX_DETAIL = 20

_NOISE = re.compile(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$|\(anonymous namespace\)::|<unnamed>::|^void ")
_TOKEN = re.compile(r"-?\w+")
_CAST = re.compile(r"\((?:unsigned )?\w+\)(?=-?\d)")
_LOOP = re.compile(r"(?:\[child\]-)?\[loop in (?P<function>.+?)(?: at [^ :]+(?::(?P<line>\d+))?)?\]")
_WRAPPERS = frozenset({"kernel", "Kernel", "Kernel2", "device_kernel", "kernel_entry"})


def display_names(project: Project) -> dict[str, str]:
    """By kernel id: a short name that no other kernel of the project has, unless the user chose it."""
    return _display_names(project.kernels)


@cached_by_identity(4)
def _display_names(kernels: Mapping[str, Kernel]) -> dict[str, str]:
    siblings: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(kernel.name for kernel in kernels.values()):
        siblings[short_name(name)].append(name)
    short: dict[str, str] = {}
    for stem, names in siblings.items():
        short.update({names[0]: stem} if len(names) == 1 else _tell_apart(stem, tuple(names)))
    names_by_id = _numbered({key: _qualified(short[kernel.name], kernel.qualifiers) for key, kernel in kernels.items()})
    return {kernel_id: kernel.display_name or names_by_id[kernel_id] for kernel_id, kernel in kernels.items()}


def _numbered(labels: dict[str, str]) -> dict[str, str]:
    """Number the labels that still repeat."""
    if len(set(labels.values())) == len(labels):
        return labels
    repeats, numbers = Counter(labels.values()), Counter[str]()
    for key, label in labels.items():
        if repeats[label] > 1:
            numbers[label] += 1
            labels[key] = f"{label} #{numbers[label]}"
    return labels


def _qualified(name: str, qualifiers: Mapping[str, str]) -> str:
    if not qualifiers:
        return name
    # A bare number says nothing without its column's name.
    parts = [value if value[:1].isalpha() else f"{key}={value}" for key, value in qualifiers.items()]
    return name if parts == [name] else f"{name} {', '.join(parts)}".strip()


@lru_cache(maxsize=1 << 17)
def short_name(name: str) -> str:
    """A function's own name, without return type, namespaces, template arguments and parameters."""
    cleaned = _NOISE.sub("", name.strip())
    if loop := _LOOP.fullmatch(cleaned):
        return ":".join(filter(None, (short_name(f"void {loop['function']}"), loop["line"])))
    # Typed labels such as "gemm<float>" or "MM block 64 (tiled)" are already what their author wants to see.
    is_signature = "::" in cleaned or name.startswith("void ") or re.search(r"[\w>\]]\((?:.*[*&,].*|)\)$", cleaned)
    if len(cleaned) <= MAX_STEM and not is_signature:
        return " ".join(cleaned.split())
    outer, nested = cleaned, 1
    while nested:
        outer, nested = re.subn(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]", "", outer)
    words = outer.removesuffix(" const").split() or [cleaned]
    stem = words[-1].rpartition("::")[2] if is_signature else " ".join(words)
    if stem in _WRAPPERS and (wrapped := re.search(rf"{stem}<([A-Za-z_][\w:]{{7,}})", cleaned)):
        stem = wrapped[1].rpartition("::")[2]
    return _elide(stem or cleaned, MAX_STEM)


def _elide(text: str, width: int) -> str:
    head = width * 3 // 5
    return text if len(text) <= width else f"{text[:head]}…{text[len(text) - (width - head - 1) :]}"


@lru_cache(maxsize=4096)
def _tell_apart(stem: str, names: tuple[str, ...]) -> dict[str, str]:
    """Add to `stem` the first few words at which each name parts from the others."""
    tokens = {name: _TOKEN.findall(_CAST.sub("", _NOISE.sub("", name))) for name in names}
    details: dict[str, list[str]] = {name: [] for name in names}
    groups = [(list(names), 0)]
    while groups:
        group, position = groups.pop()
        while len(group) > 1 and any(position < len(tokens[name]) for name in group):
            branches: dict[str, list[str]] = defaultdict(list)
            for name in group:
                branches["".join(tokens[name][position : position + 1])].append(name)
            position += 1
            if len(branches) > 1:
                for word, branch in branches.items():
                    for name in branch:
                        details[name] += [_differing_part(word, branches)] if word else []
                    groups.append((branch, position))
                break
    return {name: f"{stem}<{', '.join(words[-3:])}>" if words else stem for name, words in details.items()}


def _differing_part(word: str, rivals: Mapping[str, object]) -> str:
    if len(word) <= MAX_DETAIL:
        return word
    shared = set.intersection(*(set(rival.split("_")) for rival in list(rivals)[:50]))
    return _elide("_".join(part for part in word.split("_") if part not in shared) or word, MAX_DETAIL)
