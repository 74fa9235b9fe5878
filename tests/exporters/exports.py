"""Blender's export as docs/blender.md gives it, and with each of its settings left out."""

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


def ticked_in_manual() -> list[str]:
    """The labels in bold in the manual's table of settings."""
    rows = [line for line in MANUAL.read_text().splitlines() if line.startswith("| **")]
    return [row.split("**")[1] for row in rows]


def export(target: Path, unticked: str | None = None) -> None:
    options = bpy.ops.export_scene.gltf.get_rna_type().properties
    identifiers = {option.name: option.identifier for option in options}
    ticked = {identifiers[label]: True for label in ticked_in_manual() if label != unticked}
    bpy.ops.export_scene.gltf(filepath=str(target), **ticked)
