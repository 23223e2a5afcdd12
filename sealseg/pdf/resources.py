"""Which of its resources a page really uses. Pages often share one list of all that the file holds."""

import re
from collections.abc import Iterator
from typing import Any

from pikepdf import Array, Dictionary, Name, Object, Stream, StreamDecodeLevel

DECODED = StreamDecodeLevel.specialized  # the default level leaves out RunLengthDecode
_NAME = re.compile(rb"/[^\s\0/()<>\[\]{}%]+")
_PRUNED = ("/XObject", "/Pattern", "/ExtGState", "/Shading", "/Font")
_MASKS = ("/SMask", "/Mask", "/G", "/ExtGState")  # from a resource to the streams that shape it


def content_of(holder: Any) -> bytes:
    """Return the instructions of a page's dictionary or of a form."""
    contents = holder if isinstance(holder, Stream) else holder.get("/Contents")
    streams: Any = contents if isinstance(contents, Array) else [contents]
    return b"\n".join(stream.read_bytes(DECODED) for stream in streams if isinstance(stream, Stream))


def name_of(word: bytes) -> str:
    """Return a name in a content stream as a dictionary's key."""
    plain = re.sub(rb"#([0-9a-fA-F]{2})", lambda code: bytes.fromhex(code[1].decode()), word)
    return plain.decode("utf-8", "surrogateescape")


def entries(holder: Any, key: str) -> dict[str, Any]:
    """Return the dictionary under a key, or an empty one in place of anything else."""
    value = holder.get(key) if isinstance(holder, Dictionary | Stream) else None
    return dict(value.items()) if isinstance(value, Dictionary) else {}


def xobject(resources: Any, origin: str) -> Any:
    """Return the image or form of this name, or an inline image's dictionary as an XObject's."""
    if not origin.startswith("<<"):
        listed = resources.get("/XObject")
        return listed.get(origin) if isinstance(listed, Dictionary) and origin.startswith("/") else None
    image = Object.parse(origin.encode("latin-1"))
    image.Subtype = Name.Image
    if isinstance(space := image.get("/ColorSpace"), Name):
        image.ColorSpace = entries(resources, "/ColorSpace").get(str(space), space)
    return image


def pruned(content: bytes, resources: Any) -> Dictionary:
    """Return a copy of the resources, with only those that the content names."""
    names, objects = _names(content), entries(resources, "/XObject")
    waiting = list(names)
    while waiting:  # a form with no resources of its own uses those of its page
        if (
            (form := objects.get(waiting.pop())) is not None
            and _has_content(form)
            and "/Resources" not in form
        ):
            waiting += (more := _names(content_of(form)) - names)
            names |= more
    kept = dict(resources.items())
    for group in set(_PRUNED).intersection(kept):
        kept[group] = Dictionary(
            {name: it for name, it in entries(resources, group).items() if name in names}
        )
    return Dictionary(kept)


def drawn(page: Any, seen: set[tuple[int, int]]) -> Iterator[Any]:
    """Yield the annotations of a page's dictionary and the streams that draw it, unless they were `seen`."""
    waiting = [page]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, Array):
            waiting += list(thing)
        if not isinstance(thing, Dictionary | Stream) or thing.objgen in seen:
            continue
        if thing.is_indirect:
            seen.add(thing.objgen)
            if isinstance(thing, Stream) or "/Rect" in thing:
                yield thing
        waiting += [thing.get(key) for key in (*_MASKS, "/Annots", "/Contents")]
        for look in (*entries(thing, "/AP").values(), *entries(thing, "/MK").values()):
            waiting += look.values() if isinstance(look, Dictionary) else [look]
        if isinstance(resources := thing.get("/Resources"), Dictionary):
            used = resources if "/CharProcs" in thing else pruned(content_of(thing), resources)
            waiting += [resource for group in _PRUNED for resource in entries(used, group).values()]


def _names(content: bytes) -> set[str]:
    return set(map(name_of, {match[0] for match in _NAME.finditer(content)}))


def _has_content(thing: Any) -> bool:
    return isinstance(thing, Stream) and thing.get("/Subtype") != Name.Image
