"""Builds the test level in Blender, whose (x, y, z) is glTF's (x, z, -y)."""

import math
from typing import Any

import bpy
from mathutils import Matrix

Vector = tuple[float, float, float]

PAD_SIZE = (2.0, 2.0, 0.2)


def add_box(name: str, middle: Vector, size: Vector) -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=middle)
    box = bpy.context.object
    box.name = name
    box.data.transform(Matrix.Diagonal((*size, 1)))
    return box


def add_pad(name: str, x: float, y: float) -> Any:
    return add_box(name, (x, y, PAD_SIZE[2] / 2), PAD_SIZE)


def add_object(name: str, data: Any, place: Vector, degrees: Vector = (0, 0, 0)) -> Any:
    added = bpy.data.objects.new(name, data)
    added.location = place
    added.rotation_euler = [math.radians(angle) for angle in degrees]
    bpy.context.scene.collection.objects.link(added)
    return added


def move_to_new_collection(member: Any, name: str) -> Any:
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    member.users_collection[0].objects.unlink(member)
    collection.objects.link(member)
    return collection


def add_material(owner: Any, name: str, colour_node: str) -> Any:
    """Returns the node that feeds the new material's base colour."""
    material = bpy.data.materials.new(name)
    owner.data.materials.append(material)
    tree = material.node_tree
    source = tree.nodes.new(colour_node)
    tree.links.new(source.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return source


def add_row(pad: Any) -> Any:
    """Returns a modifier that repeats the pad 3 m further along Y."""
    row = pad.modifiers.new("Row", "ARRAY")
    row.count = 2
    row.relative_offset_displace = (0, 1.5, 0)
    return row


def add_textured_floor() -> None:
    floor = add_box("Floor", (0, 0, -0.25), (24, 24, 0.5))
    image = bpy.data.images.new("Tiles", 64, 64)
    image.generated_type = "COLOR_GRID"
    add_material(floor, "Tiles", "ShaderNodeTexImage").image = image


def add_wall_with_doorway() -> None:
    wall = add_box("Wall", (0, 3, 1.5), (8, 0.2, 3))
    cutter = add_box("Cutter", (0, 3, 1), (1.2, 1, 2.4))
    cutter.hide_render = True
    wall.modifiers.new("Doorway", "BOOLEAN").object = cutter
    add_material(wall, "Plaster", "ShaderNodeTexNoise")


def add_row_of_painted_stones() -> None:
    stones = add_pad("Stones", -9, -3)
    add_row(stones)
    paint = stones.data.color_attributes.new("Paint", "BYTE_COLOR", "POINT")
    for index, vertex in enumerate(paint.data):
        vertex.color = (index / len(paint.data), 0.5, 0.2, 1)
    add_material(stones, "Painted", "ShaderNodeVertexColor").layer_name = paint.name


def add_marked_pads() -> None:
    add_pad("Pond-noteleport", -9, -9)
    add_pad("Lava", -6, -9)["noteleport"] = True
    acid = add_material(add_pad("Vat", -3, -9), "Acid-noteleport", "ShaderNodeRGB")
    acid.outputs["Color"].default_value = (0.2, 0.9, 0.1, 1)
    add_pad("Pit", 0, -9).data.name = "Tar-noteleport"
    move_to_new_collection(add_pad("Reeds", 3, -9), "Marsh-noteleport")
    move_to_new_collection(add_pad("Mud", 6, -9), "Bog")["noteleport"] = True
    add_pad("Fog-nocol", 9, -9)
    add_pad("Ledge-colonly", 9, -6)


def add_hidden_pads() -> None:
    move_to_new_collection(add_pad("Sketch", -9, 9), "Drafts").hide_render = True
    add_pad("Roof", -6, 9).hide_set(True)
    add_pad("Guard-colonly", -3, 9).hide_render = True
    spares = move_to_new_collection(add_pad("Spare", 0, 9), "Spares")
    bpy.context.view_layer.layer_collection.children[spares.name].exclude = True


def add_rows_that_only_renders_show() -> None:
    add_row(add_pad("Row off in viewports", -6, -3)).show_viewport = False
    disabled = add_pad("Pad off in viewports", 6, -3)
    add_row(disabled)
    disabled.hide_viewport = True


def add_places() -> None:
    add_object("spawn", None, (0, -1, 0), (0, 0, 20))
    add_object("Corner-anchor", None, (9, 9, 0), (0, 0, 135))
    add_object("Lookout", bpy.data.cameras.new("Lookout"), (6, 7, 1.6), (90, 0, -60))


def add_lamps() -> None:
    for kind in ("POINT", "SPOT", "SUN", "AREA"):
        name = f"{kind.title()} lamp"
        add_object(name, bpy.data.lights.new(name, kind), (0, 0, 4))


def build() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_textured_floor()
    add_wall_with_doorway()
    add_row_of_painted_stones()
    add_marked_pads()
    add_hidden_pads()
    add_rows_that_only_renders_show()
    add_places()
    add_lamps()
