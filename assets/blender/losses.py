"""Finds what a render shows and the export loses.

The scan reads lamps, materials and images, and no objects. It runs only while its panel is open,
and a moment after one of those has changed.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from .launch import redraw_sidebars

RESCAN_DELAY_SECONDS = 1.0
WATCHED_TYPES = ("LIGHT", "MATERIAL", "NODETREE", "IMAGE", "WORLD", "COLLECTION")
# The texture nodes that are not procedural.
IMAGE_NODES = ("TEX_IMAGE", "TEX_ENVIRONMENT", "TEX_COORD")


class Loss(NamedTuple):
    what: str
    remedy: str
    names: list[str]


def used_node_types(owner: Any) -> set[str]:
    """The types of the nodes that lead to a material's or a world's output, also in groups."""

    def outputs(tree: Any) -> Iterator[Any]:
        nodes = tree.nodes if tree else []
        return (node for node in nodes if getattr(node, "is_active_output", False))

    seen = set()
    sources: dict[Any, list[Any]] = {}
    trees = set()
    pending = list(outputs(owner.node_tree))
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if node.id_data not in trees:
            # Asking each socket for its links would search all of the tree's links every time.
            trees.add(node.id_data)
            for link in node.id_data.links:
                if not link.is_muted:
                    sources.setdefault(link.to_node, []).append(link.from_node)
        pending += sources.get(node, [])
        if node.type == "GROUP" and not node.mute:
            pending += outputs(node.node_tree)
    return {node.type for node in seen if not node.mute}


def is_procedural(material: Any) -> bool:
    types = used_node_types(material)
    return any(kind.startswith("TEX_") and kind not in IMAGE_NODES for kind in types)


def has_sky(world: Any) -> bool:
    return bool(used_node_types(world) & {"TEX_ENVIRONMENT", "TEX_SKY"})


def names_in_use(blocks: Any, is_lost: Any) -> list[str]:
    return [it.name for it in blocks if it.users > it.use_fake_user and is_lost(it)]


def scan() -> list[Loss]:
    losses = [
        Loss(
            "Area lamps",
            "Use point or spot lamps, or emission.",
            names_in_use(bpy.data.lights, lambda lamp: lamp.type == "AREA"),
        ),
        Loss(
            "Procedural textures",
            "Bake them to images.",
            names_in_use(bpy.data.materials, is_procedural),
        ),
        Loss(
            "Unsaved changes to images",
            "Save or pack the images.",
            names_in_use(bpy.data.images, lambda image: image.is_dirty),
        ),
        Loss(
            "The World's sky",
            "Give an .hdr to arcstep's setting render.sky.",
            names_in_use(bpy.data.worlds, has_sky),
        ),
    ]
    return [loss for loss in losses if loss.names]


found: list[Loss] | None = None
is_stale = False


def current() -> list[Loss]:
    """The result of the last scan. If that is out of date, another is scheduled."""
    global found
    if found is None:
        found = scan()
    elif is_stale and not bpy.app.timers.is_registered(rescan):
        bpy.app.timers.register(rescan, first_interval=RESCAN_DELAY_SECONDS)
    return found


def rescan() -> None:
    global found, is_stale
    found, is_stale = scan(), False
    redraw_sidebars()


def after_update(_scene: Any, depsgraph: Any) -> None:
    global is_stale
    is_stale = is_stale or any(map(depsgraph.id_type_updated, WATCHED_TYPES))


def after_load(*_: Any) -> None:
    global found
    found = None
