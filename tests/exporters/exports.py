"""Blender's exports as docs/blender.md gives them, and glTF with each of its settings left out."""

from pathlib import Path

import bpy

import expected
from expected import BOX_TRIANGLES, TRIANGLES, WALL_WITH_DOORWAY_TRIANGLES
from observe import Facts

MANUAL = Path(__file__).parents[2] / "docs/blender.md"

# The labels are those of Blender's export dialog.
WHEN_UNTICKED: dict[str, Facts] = {
    "Renderable Objects": {
        "triangles": TRIANGLES + 3 * BOX_TRIANGLES,
        **expected.SHUT_DOORWAY,
        **expected.on_pads("collection disabled in renders", "colonly disabled in renders"),
    },
    "Custom Properties": expected.NO_PROPERTIES,
    "Cameras": expected.NO_CAMERAS,
    "Punctual Lights": expected.NO_LAMPS,
    "Full Collection Hierarchy": expected.NO_COLLECTIONS,
    "Apply Modifiers": {
        # The wall is a plain box again, and the repeated stone is gone.
        "triangles": TRIANGLES - WALL_WITH_DOORWAY_TRIANGLES,
        **expected.SHUT_DOORWAY,
        **expected.on_floor("repeated stone"),
    },
}

# These can't be selected, and neither format has collections.
SELECTED_ONLY: Facts = {
    "triangles": TRIANGLES - 3 * BOX_TRIANGLES,
    **expected.on_floor("object hidden in the viewport", "excluded collection"),
    **expected.NO_COLLECTIONS,
}
AS_FBX: Facts = {
    **SELECTED_ONLY,
    "warnings": ["lamp `Area lamp` has an area or a volume, and shines as a point"],
}
# With no spawn and no camera, the player starts at the origin.
AS_OBJ: Facts = {
    **SELECTED_ONLY,
    **expected.NO_EMPTIES,
    **expected.NO_PROPERTIES,
    **expected.NO_MESH_NAMES,
    "spawn": [0, 0, 0, 0],
    "start of play": [0, 0, 0, 0],
    "viewpoints": [],
}


def ticked_in_manual() -> list[str]:
    """The labels in bold in the manual's table of settings."""
    rows = [line for line in MANUAL.read_text().splitlines() if line.startswith("| **")]
    return [row.split("**")[1] for row in rows]


def export(target: Path, unticked: str | None = None) -> None:
    options = bpy.ops.export_scene.gltf.get_rna_type().properties
    identifiers = {option.name: option.identifier for option in options}
    ticked = {identifiers[label]: True for label in ticked_in_manual() if label != unticked}
    bpy.ops.export_scene.gltf(filepath=str(target), **ticked)


def prepare_for_fbx_and_obj() -> None:
    """Selects what is rendered, gives every mesh a material, and saves the images as files."""
    plain = bpy.data.materials.new("Plain")
    for owner in bpy.context.view_layer.objects:
        is_rendered = not (owner.hide_render or owner.users_collection[0].hide_render)
        owner.select_set(is_rendered)
        if owner.type == "MESH" and not owner.data.materials:
            owner.data.materials.append(plain)
    for image in bpy.data.images:
        image.filepath_raw = str(Path(bpy.app.tempdir) / f"{image.name}.png")
        image.save()


def export_fbx(target: Path) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(target),
        use_selection=True,
        use_custom_props=True,
        path_mode="COPY",
        embed_textures=True,
    )


def export_obj(target: Path) -> None:
    bpy.ops.wm.obj_export(filepath=str(target), export_selected_objects=True, path_mode="COPY")
