"""Exports a .blend file as .glb, in a second Blender that runs this file as its script.

The glTF exporter leaves Edit Mode and steps through frames, which discards poses that have no key.
In a process of its own it can't touch the user's scene, and doesn't block the interface.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

# docs/blender.md says what is lost without each of these.
SETTINGS = {
    "use_renderable": True,
    "export_extras": True,
    "export_cameras": True,
    "export_lights": True,
    "export_hierarchy_full_collections": True,
    "export_apply": True,
    "export_gn_mesh": True,
    "use_active_scene": True,
    "export_format": "GLB",
}


def command(blend: Path, scene: str, target: Path) -> list[str]:
    """The command line that exports one scene of a file."""
    # The file's scripts and drivers run there only if they may run here.
    allows_scripts = bpy.context.preferences.filepaths.use_scripts_auto_execute
    is_trusted = allows_scripts and not bpy.app.autoexec_fail
    job = json.dumps([str(blend), scene, str(target), is_trusted])
    if not bpy.app.binary_path:
        # Blender is a Python module, and has no program of its own.
        return [sys.executable, __file__, job]
    options = ["--background", "--factory-startup", "--python-exit-code", "1"]
    return [bpy.app.binary_path, *options, "--python", __file__, "--", job]


def enable_in_viewports() -> None:
    """What is disabled in viewports is not evaluated, and would be exported at the origin."""
    for block in (*bpy.data.collections, *bpy.data.objects):
        if block.hide_viewport:
            block.hide_viewport = False


def is_excluded(layer: Any) -> bool:
    return bool(layer.exclude) and all(map(is_excluded, layer.children))


def unrendered_collections(layer: Any) -> Iterator[tuple[Any, Any]]:
    """Each collection under a layer collection that a render leaves out, after its parent."""
    for child in layer.children:
        if child.collection.hide_render or is_excluded(child):
            yield layer.collection, child.collection
        else:
            yield from unrendered_collections(child)


def unlink_unrendered_collections(view_layer: Any) -> None:
    """The exporter would keep excluded collections, and those inside a disabled one."""
    for parent, child in set(unrendered_collections(view_layer.layer_collection)):
        # The children of a collection from a library can't be changed.
        if not (parent.library or parent.override_library):
            parent.children.unlink(child)


def wrap_collection_instances() -> None:
    """Puts each instanced collection into another, which a new child of its instancer instances.

    With Full Collection Hierarchy, the exporter drops an instancer's children and the objects of
    its collection, but keeps the collections in that collection.
    """
    wrappers: dict[Any, Any] = {}
    # An object's `users_collection` would search all collections each time.
    collections = [*bpy.data.collections, bpy.context.scene.collection]
    homes = {owner: home for home in reversed(collections) for owner in home.objects}
    for owner, home in homes.items():
        source = owner.instance_collection
        if owner.instance_type != "COLLECTION" or not source:
            continue
        if source not in wrappers:
            wrappers[source] = bpy.data.collections.new("Instance")
            wrappers[source].children.link(source)
            wrappers[source].instance_offset = source.instance_offset
        instancer = owner
        if not (home.library or home.override_library):
            owner.instance_type = "NONE"
            instancer = bpy.data.objects.new("Instance", None)
            instancer.parent = owner
            instancer.hide_render = owner.hide_render
            instancer.instance_type = "COLLECTION"
            home.objects.link(instancer)
        instancer.instance_collection = wrappers[source]


def export(blend: str, scene: str, target: str, is_trusted: bool) -> None:
    bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=is_trusted)
    window = bpy.context.window_manager.windows[0]
    window.scene = bpy.data.scenes[scene]
    with bpy.context.temp_override(window=window):
        enable_in_viewports()
        unlink_unrendered_collections(window.view_layer)
        wrap_collection_instances()
        bpy.ops.export_scene.gltf(filepath=target, **SETTINGS)


if __name__ == "__main__":
    export(*json.loads(sys.argv[-1]))
