"""Checks an FBX file's lamps and animation, which show only in a picture and in play."""

from pathlib import Path
from typing import Any

import bpy
from PIL import Image, ImageChops, ImageStat

import exports
import scene
from observe import arcstep

# Each lamp has one primary colour, so one channel of the picture tells of it alone.
LAMPS = {"POINT": ((1, 0, 0), 300), "SPOT": ((0, 1, 0), 1000), "SUN": ((0, 0, 1), 3)}
# A channel's mean difference from the glTF's picture, as a share of what the lamp changes there.
MAX_PICTURE_ERROR = 0.1

LIFT_TRAVEL = 2.0
LIFT_SECONDS = 2
# In metres: how far the lift moves in two frames of a replay, at its fastest.
LIFT_TOLERANCE = 0.035


def build() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene.add_box("Floor", (0, 0, -0.25), (12, 12, 0.5))
    scene.add_box("Pillar", (0, 3, 1), (0.5, 0.5, 2))
    scene.add_object("spawn", None, (0, -1, 0))
    places = [(-2, 3, 1), (1, 1, 3), (0, 0, 4)]
    for (kind, (colour, strength)), place in zip(LAMPS.items(), places, strict=True):
        lamp = bpy.data.lights.new(kind, kind)
        lamp.color, lamp.energy = colour, strength
        scene.add_object(kind, lamp, place, (30, -20, 0))

    # By default, Blender writes each of the two actions for both objects.
    gate = scene.add_box("Gate", (-4, -4, 1), (1, 0.1, 2))
    lift = scene.add_pad("Lift", 4, -4)
    frames = LIFT_SECONDS * bpy.context.scene.render.fps
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 2 * frames
    for frame, travel in ((0, 0), (frames, LIFT_TRAVEL), (2 * frames, 0)):
        lift.location.z = scene.PAD_SIZE[2] / 2 + travel
        lift.keyframe_insert("location", frame=frame)
        gate.rotation_euler.z = travel / 2
        gate.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(0)


def picture_of(level: Path) -> Any:
    shot = level.with_name(f"{level.name}.png")
    look_down = [{"for": 0.1, "head": {"pitch": -25}, "right": {"pitch": 90}}]
    arcstep("replay", "-", level, "--shot", shot, "--size", "128x96", lines=look_down)
    return Image.open(shot).convert("RGB")


def mean_differences(first: Any, second: Any) -> list[float]:
    return list(ImageStat.Stat(ImageChops.difference(first, second)).mean)


def faults_of_fbx(folder: Path) -> list[str]:
    folder.mkdir(parents=True)
    level, reference, unlit = (folder / it for it in ("lamps-and-lift.fbx", "lit.glb", "unlit.glb"))
    build()
    # This comes first so that all three files have the same materials.
    exports.prepare_for_fbx_and_obj()
    exports.export(reference)
    exports.export(unlit, unticked="Punctual Lights")
    exports.export_fbx(level)

    wanted = picture_of(reference)
    errors = mean_differences(wanted, picture_of(level))
    effects = mean_differences(wanted, picture_of(unlit))
    faults = [
        f"{kind} lamp: differs from the glTF's by {error:.1f}, and no lamp by {effect:.1f}"
        for kind, error, effect in zip(LAMPS, errors, effects, strict=True)
        if error >= MAX_PICTURE_ERROR * effect
    ]
    # Halfway up, at the top, and halfway down.
    for seconds, share in ((1, 0.5), (2, 1.0), (3, 0.5)):
        end = arcstep("replay", "-", level, "--spawn", "4,0.2,4", lines=[{"for": seconds}])[-1]
        found, height = end["feet"][1], scene.PAD_SIZE[2] + share * LIFT_TRAVEL
        if abs(found - height) > LIFT_TOLERANCE:
            faults.append(f"on the lift after {seconds} s: at {found}, but should be at {height}")
    return faults
