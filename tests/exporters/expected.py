"""What the scene should be like, in glTF's axes, and what changes when a part of it is lost.

The values follow from scene.py and the manual. A throw gives its landing or its refusal, and a
place is x, y, z and yaw.
"""

import math

from observe import THROWS, Facts

BOX_TRIANGLES = 12
WALL_WITH_DOORWAY_TRIANGLES = 28
BOXES = 15
TRIANGLES = BOXES * BOX_TRIANGLES + WALL_WITH_DOORWAY_TRIANGLES

PAD_TOP = 0.2
FALL_SECONDS = math.sqrt(2 * 1.2 / 9.81)

SPAWN = [0, 0, 1, 20]
ANCHOR = [9, 0, -9, 135]
CAMERA = [6, 0, -7, -60]

# Stands for a value that is only known to differ from the right one.
SOMETHING_ELSE = "something else"


def landings_at(height: float, *drops: str) -> Facts:
    return {name: [THROWS[name]["from"][0], height, THROWS[name]["from"][2]] for name in drops}


def on_pads(*drops: str) -> Facts:
    return landings_at(PAD_TOP, *drops)


def on_floor(*drops: str) -> Facts:
    return landings_at(0, *drops)


RIGHT: Facts = {
    "triangles": TRIANGLES,
    "bounds": [-12, -0.5, -12, 12, 3, 12],
    "warnings": [],
    "spawn": SPAWN,
    "start of play": SPAWN,
    "anchors": [ANCHOR],
    "viewpoints": [CAMERA, ANCHOR],
    "beside the anchor": ANCHOR[:3],
    "doorway": [0, 0, -1 - 8 * FALL_SECONDS],
    "walks through the doorway": True,
    # The hit is too high for assist to lead it down.
    "wall": "too_steep",
    **{name: "forbidden" for name in THROWS if name.startswith("mark in")},
    **on_floor("floor", "nocol", "collection disabled in renders", "colonly disabled in renders"),
    **on_floor("modifier disabled in viewports", "modifier of an object disabled in viewports"),
    **on_pads("first stone", "repeated stone", "colonly"),
    **on_pads("object hidden in the viewport", "excluded collection"),
    "lamps": ["directional", "point", "spot"],
    "images": 1,
    "vertex colours": True,
    "compression": [],
}

# These facts are read from the JSON of a glTF file, so other formats don't have them.
ONLY_OF_GLTF = ("lamps", "images", "vertex colours", "compression")

SHUT_DOORWAY: Facts = {"doorway": SOMETHING_ELSE, "walks through the doorway": False}
NO_PROPERTIES = on_pads("mark in an object's property", "mark in a collection's property")
NO_COLLECTIONS = on_pads("mark in a collection's name", "mark in a collection's property")
NO_MESH_NAMES = on_pads("mark in a mesh's name")
NO_CAMERAS: Facts = {"viewpoints": [ANCHOR]}
NO_LAMPS: Facts = {"lamps": []}

# With no spawn, the player starts at the camera.
NO_EMPTIES: Facts = {
    "spawn": CAMERA,
    "start of play": CAMERA,
    "anchors": [],
    "viewpoints": [CAMERA],
    **on_floor("beside the anchor"),
}
NO_NODE_NAMES = NO_EMPTIES | NO_COLLECTIONS | on_pads("mark in an object's name", "nocol")
