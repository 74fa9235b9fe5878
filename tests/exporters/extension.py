"""Drives the Blender extension as a user does, with the real arcstep in a window.

The steps run in order, and each goes on from the state that the last one left.
"""

import importlib
import json
import math
import os
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from mathutils import Euler, Vector

import expected
import scene
from check import agree, differences, report
from observe import arcstep, drop_at, output_of

PACKAGE = "bl_ext.user_default.arcstep"
TIMEOUT_SECONDS = 120


def expect(what: str, found: Any, wanted: Any) -> None:
    assert agree(found, wanted), f"{what}: {found}, but should be {wanted}"


def landing_at(level: Path, x: float, z: float) -> Any:
    [verdict] = arcstep("aim", level, lines=[drop_at(x, z)])
    return verdict["landing"] or verdict["refused"]


def select_only(*names: str) -> None:
    for owner in bpy.context.view_layer.objects:
        owner.select_set(owner.name in names)
    bpy.context.view_layer.objects.active = bpy.data.objects[names[0]]


def viewport(eye: scene.Vector, pitch: float, yaw: float) -> Any:
    """Moves the 3D viewport, and returns a context in which it is the current one."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    view = area.spaces.active.region_3d
    rotation = Euler((math.radians(90 + pitch), 0, math.radians(yaw))).to_matrix().to_4x4()
    rotation.translation = Vector(eye)
    view.view_perspective = "PERSP"
    view.view_matrix = rotation.inverted()
    return bpy.context.temp_override(window=window, area=area)


def state_of_blender() -> list[Any]:
    """What an export could change behind the user's back."""
    context = bpy.context
    return [
        bpy.data.filepath,
        context.mode,
        context.scene.frame_current,
        context.active_object.name,
        sorted(context.scene.keys()),
        [it.name for it in (*bpy.data.collections, *bpy.data.meshes, *bpy.data.images)],
        [(it.name, it.select_get(), tuple(it.location)) for it in context.view_layer.objects],
    ]


def add_instances() -> None:
    """Adds a pad at (15, 0) from an excluded collection, with a child, and cubes round (20, 0)."""
    kit = scene.move_to_new_collection(scene.add_pad("Slab", 3, 0), "Kit")
    kit.instance_offset = (3, 0, 0)
    bpy.context.view_layer.layer_collection.children[kit.name].exclude = True
    instancer = scene.add_object("Placed slab", None, (15, 0, 0))
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit
    scene.add_pad("Child of the slab", 0, 4).parent = instancer

    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    scatter = tree.nodes.new("GeometryNodeInstanceOnPoints")
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], scatter.inputs["Points"])
    tree.links.new(tree.nodes.new("GeometryNodeMeshCube").outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    scene.add_pad("Scattered", 20, 0).modifiers.new("Scatter", "NODES").node_group = tree


class Steps:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.events = folder / "events.jsonl"

    @property
    def launch(self) -> Any:
        return importlib.import_module(f"{PACKAGE}.launch")

    def wait_until(self, what: str, holds: Callable[[], Any]) -> None:
        """Stands in for Blender's event loop, without which no timer runs."""
        assert bpy.app.timers.is_registered(self.launch.poll), "the timer is not registered"
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            delay = self.launch.poll()
            if holds():
                return
            assert delay, f"the timer ended before {what}: {self.launch.failure}"
            assert time.monotonic() < deadline, f"no {what}: {self.launch.failure}"
            time.sleep(delay)

    def events_named(self, kind: str) -> list[Any]:
        lines = self.events.read_text().split("\n")[:-1] if self.events.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def choose_program(self, options: str) -> None:
        """Makes the program a script that runs arcstep with more options."""
        script = self.folder / "the program"
        program = shlex.quote(os.environ["ARCSTEP"])
        script.write_text(f'#!/bin/sh\nexec {program} "$@" {options}\n')
        script.chmod(0o755)
        bpy.context.preferences.addons[PACKAGE].preferences.program = str(script)

    def start_from(self, eye: scene.Vector, pitch: float, yaw: float) -> list[float]:
        """Presses the button, and returns where the player of a new arcstep starts."""
        self.events.unlink(missing_ok=True)
        with viewport(eye, pitch, yaw):
            bpy.ops.arcstep.open()
        self.wait_until("start", lambda: self.events_named("spawn"))
        [spawn] = self.events_named("spawn")
        return [*spawn["feet"], round(spawn["yaw"], 1)]

    def reload_after(self, action: Callable[[], Any]) -> None:
        viewer, count = self.launch.session.viewer, len(self.events_named("reload"))
        action()
        self.wait_until("reload", lambda: len(self.events_named("reload")) > count)
        assert self.launch.session.viewer is viewer, "a second arcstep was started"

    def installs_from_the_zip(self) -> None:
        archive = self.folder / "arcstep.zip"
        output_of(os.environ["ARCSTEP"], "blender-extension", archive)
        bpy.ops.extensions.package_install_files(
            filepath=str(archive), repo="user_default", enable_on_install=True
        )
        expect("the program", self.launch.find_program(bpy.context), os.environ["ARCSTEP"])

    def warns_of_losses(self) -> None:
        # This texture leads to no output, and so is no loss.
        bpy.data.materials["Tiles"].node_tree.nodes.new("ShaderNodeTexVoronoi")
        losses = importlib.import_module(f"{PACKAGE}.losses").current()
        found = {loss.what: loss.names for loss in losses}
        expect("losses", found, {"Area lamps": ["Area lamp"], "Procedural textures": ["Plaster"]})

    def says_that_the_program_is_missing(self) -> None:
        bpy.context.preferences.addons[PACKAGE].preferences.program = str(self.folder / "missing")
        try:
            bpy.ops.arcstep.open()
        except RuntimeError as error:
            assert "was not found" in str(error), error
        else:
            raise AssertionError("the button reported no error")

    def says_why_arcstep_failed(self) -> None:
        self.choose_program("--set no.such=1")
        bpy.ops.arcstep.open()
        folder = self.launch.session.folder
        self.wait_until("failure", lambda: self.launch.failure)
        assert "no.such" in self.launch.failure, self.launch.failure
        assert not folder.exists(), "the temporary folder is left"

    def starts_under_the_viewport_with_the_scene_unchanged(self) -> None:
        self.choose_program(f"--mode desktop --size 64x48 --events {shlex.quote(str(self.events))}")
        # A change of frame would discard this pose, which has no key.
        lamp = bpy.data.objects["Point lamp"]
        lamp.keyframe_insert("location", frame=0)
        bpy.context.scene.frame_set(7)
        lamp.location.x = 1
        select_only("Lava", "Vat")
        bpy.ops.object.mode_set(mode="EDIT")
        before = state_of_blender()
        expect("the start", self.start_from((-3, -4, 1.7), 0, 40), [-3, 0, 4, 40])
        expect("Blender's state", state_of_blender(), before)
        bpy.ops.object.mode_set(mode="OBJECT")

    def exports_with_the_right_settings(self) -> None:
        changes = expected.on_floor("excluded collection")
        changes |= expected.on_pads("modifier of an object disabled in viewports")
        expect("differences", differences(self.launch.session.level, changes), [])

    def sets_marks_that_undo_takes_back(self) -> None:
        select_only("Lava", "Stones")
        bpy.ops.ed.undo_push()
        bpy.ops.arcstep.set_mark("EXEC_DEFAULT", True, mark="nocol")
        count = importlib.import_module(f"{PACKAGE}.marks").count_marks
        expect("marks", count(bpy.context.selected_objects), {"nocol": 2, "noteleport": 1})
        bpy.ops.ed.undo()
        expect("marks after undo", count(bpy.context.selected_objects), {"noteleport": 1})

    def reloads_at_a_save(self) -> None:
        select_only("Stones")
        bpy.ops.arcstep.set_mark(mark="noteleport")
        select_only("Lava")
        bpy.ops.arcstep.set_mark(mark="noteleport", enable=False)
        self.reload_after(lambda: bpy.ops.wm.save_as_mainfile(filepath=f"{self.folder}/a.blend"))
        expect("the new mark", landing_at(self.launch.session.level, -9, 3), "forbidden")
        expect("the cleared mark", landing_at(self.launch.session.level, -6, 9), [-6, 0.2, 9])

    def reloads_with_instances_at_a_second_press(self) -> None:
        add_instances()
        self.reload_after(bpy.ops.arcstep.open)
        level = self.launch.session.level
        expect("a collection's instance", landing_at(level, 15, 0), [15, 0.2, 0])
        expect("its child", landing_at(level, 15, -4), [15, 0.2, -4])
        expect("its excluded source", landing_at(level, 3, 0), [3, 0, 0])
        expect("an instance of Geometry Nodes", landing_at(level, 21, 1), [21, 0.7, 1])

    def exports_no_other_file_unasked(self) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        scene.add_box("Floor", (0, 0, -25), (2400, 2400, 50))
        scene.add_box("Wall", (0, 300, 150), (800, 20, 300))
        bpy.context.scene.unit_settings.scale_length = 0.01
        bpy.ops.wm.save_as_mainfile(filepath=f"{self.folder}/in centimetres.blend")
        assert self.launch.session.exporter is None, "the save began an export"

    def starts_before_a_wall_that_is_seen_from_outside(self) -> None:
        earlier = self.launch.session
        # The view meets the wall's face at y = 2.9 m, 1.5 m up. The start is 2 m back along it.
        start = self.start_from((100, 290 - 3000, 150 + 3000), -45, 0)
        expect("the start", start, [1, 0, math.sqrt(2) - 2.9, 0])
        assert earlier.viewer.child.poll() is not None, "the first arcstep still runs"
        assert not earlier.folder.exists(), "its temporary folder is left"

    def cleans_up_when_disabled(self) -> None:
        session = self.launch.session
        bpy.ops.preferences.addon_disable(module=PACKAGE)
        assert session.viewer.child.poll() is not None, "arcstep still runs"
        assert not session.folder.exists(), "the temporary folder is left"


def main(folder: Path) -> int:
    folder.mkdir(parents=True)
    scene.build()
    steps = Steps(folder)
    for step in (
        steps.installs_from_the_zip,
        steps.warns_of_losses,
        steps.says_that_the_program_is_missing,
        steps.says_why_arcstep_failed,
        steps.starts_under_the_viewport_with_the_scene_unchanged,
        steps.exports_with_the_right_settings,
        steps.sets_marks_that_undo_takes_back,
        steps.reloads_at_a_save,
        steps.reloads_with_instances_at_a_second_press,
        steps.exports_no_other_file_unasked,
        steps.starts_before_a_wall_that_is_seen_from_outside,
        steps.cleans_up_when_disabled,
    ):
        name = "the extension " + step.__name__.replace("_", " ")
        try:
            step()
        except AssertionError as error:
            report(name, [str(error)])
            return 1
        report(name, [])
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
