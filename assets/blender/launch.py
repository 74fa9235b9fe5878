"""Starts arcstep where the viewport stands, and keeps its level up to date."""

import atexit
import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

from . import export

POLL_SECONDS = 0.25
# A process that is asked to end is killed if it takes longer than this.
STOP_SECONDS = 3
MAX_MESSAGES = 4
# Only this much of the end of a log is read, since a log grows for as long as arcstep runs.
MAX_LOG_BYTES = 4096

# In metres. A viewport that is higher above the ground than this looks at the level from outside.
MAX_EYE_HEIGHT = 3.0
# From a wall or a steep roof, the start backs off towards the viewport in steps of so many metres.
BACK_OFF_STEP = 2.0
MAX_BACK_OFF_STEPS = 20
# The cosine of the steepest slope on which the player stands.
MIN_GROUND_NORMAL_Z = math.cos(math.radians(45))
# A ray passes through at most this many faces that are not exported, such as a cutter's.
MAX_SKIPPED_FACES = 16
# In metres. The ray goes on from this far behind such a face.
SKIP_DISTANCE = 0.005
UP = Vector((0, 0, 1))


def metres_per_unit(scene: Any) -> float:
    """The scene's unit scale, which the glTF exporter ignores."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else float(units.scale_length)


def cast_ray(context: Any, origin: Vector, direction: Vector) -> tuple[Vector, bool] | None:
    """The first point on an object that is rendered, and whether it is flat enough to stand on."""
    scene, depsgraph = context.scene, context.evaluated_depsgraph_get()
    for _ in range(MAX_SKIPPED_FACES):
        is_hit, point, normal, _, owner, _ = scene.ray_cast(depsgraph, origin, direction)
        if not is_hit:
            break
        if not (owner.hide_render or owner.display_type in ("WIRE", "BOUNDS")):
            return point, abs(normal.z) >= MIN_GROUND_NORMAL_Z
        origin = point + direction * SKIP_DISTANCE / metres_per_unit(scene)
    return None


def ground_under(context: Any, point: Vector) -> Vector | None:
    hit = cast_ray(context, point, -UP)
    return hit[0] if hit and hit[1] else None


def ground_for_view(context: Any, eye: Vector, forward: Vector) -> Vector | None:
    """The ground under an eye that is in the level, or else at what the eye looks at."""
    metre = 1 / metres_per_unit(context.scene)
    below = ground_under(context, eye)
    if below is not None and (
        eye.z - below.z <= MAX_EYE_HEIGHT * metre or cast_ray(context, eye, UP)
    ):
        return below
    if not (hit := cast_ray(context, eye, forward)):
        return below
    target, is_flat = hit
    if is_flat and forward.z < 0:
        return target
    for step in range(1, MAX_BACK_OFF_STEPS + 1):
        distance = min(step * BACK_OFF_STEP * metre, (target - eye).length)
        if (ground := ground_under(context, target - forward * distance)) is not None:
            return ground
    return below


def pose_of_viewport(space: Any) -> Matrix:
    view = space.region_3d
    if view.view_perspective == "CAMERA" or space.lock_object or space.lock_cursor:
        return view.view_matrix.inverted()
    # That matrix is as old as the last redraw, and these values are current.
    pivot = Matrix.LocRotScale(view.view_location, view.view_rotation, None)
    return pivot @ Matrix.Translation((0, 0, view.view_distance))


def spawn_options(context: Any) -> list[str]:
    """The viewport as `--spawn`. With no ground under it or ahead of it, arcstep chooses."""
    space = context.space_data
    if not space or space.type != "VIEW_3D":
        return []
    view = space.region_3d
    world_from_view = pose_of_viewport(space)
    eye = world_from_view.translation
    forward = -world_from_view.col[2].xyz.normalized()
    if view.view_perspective == "ORTHO":
        # An orthographic view also shows what is behind its nominal position.
        eye = view.view_location - forward * space.clip_end / 2
    if (ground := ground_for_view(context, eye, forward)) is None:
        return []
    # The view's right is level even when it looks straight down.
    right = world_from_view.col[0]
    yaw = math.degrees(math.atan2(right.y, right.x))
    x, y, z = ground * metres_per_unit(context.scene)
    return [f"--spawn={x:.3f},{z:.3f},{-y:.3f},{yaw:.1f}"]


def find_program(context: Any) -> str | None:
    """The preference, else the program that wrote this extension, else the one on the PATH."""
    chosen: str = context.preferences.addons[__package__].preferences.program
    if chosen:
        return shutil.which(os.path.expanduser(str(bpy.path.abspath(chosen))))
    note = Path(__file__).with_name("program.txt")
    writer = note.read_text(encoding="utf-8").strip() if note.exists() else ""
    return shutil.which(writer) or shutil.which("arcstep")


class Process:
    """A child process that prints to a file, since a pipe that is not read would block it."""

    def __init__(self, command: list[str], log: Path) -> None:
        self.log = log
        self.log_start = 0
        with log.open("wb") as output:
            self.child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def forget_output(self) -> None:
        self.log_start = self.log.stat().st_size

    def last_lines(self) -> list[str]:
        with self.log.open("rb") as log:
            log.seek(max(self.log_start, self.log.stat().st_size - MAX_LOG_BYTES))
            lines = log.read().decode(errors="replace").splitlines()
        return [line for line in lines if line.strip()]

    def stop(self) -> None:
        self.child.terminate()
        try:
            self.child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()


class LaunchError(Exception):
    """A failure, in words for the user."""


class Session:
    """One run of arcstep, with its temporary folder and the export that is under way."""

    def __init__(self, context: Any, program: str) -> None:
        # This identifies the scene through renaming and undo. It is None once its file is closed.
        self.scene_uid: int | None = context.scene.session_uid
        self.scale = metres_per_unit(context.scene)
        options = spawn_options(context)
        if self.scale != 1:
            options.append(f"--scale={self.scale:.7g}")
        self.folder = Path(tempfile.mkdtemp(prefix="arcstep-"))
        self.level = self.folder / f"{Path(bpy.data.filepath).stem or 'untitled'}.glb"
        # arcstep watches the level, so an export is renamed to it only when it is complete.
        self.unfinished = self.folder / "export" / "unfinished.glb"
        self.snapshot = self.folder / "snapshot.blend"
        self.command = [program, str(self.level), *options]
        self.exporter: Process | None = None
        self.viewer: Process | None = None

    def shows(self, scene: Any) -> bool:
        return bool(scene.session_uid == self.scene_uid and metres_per_unit(scene) == self.scale)

    def cancel_export(self) -> None:
        if self.exporter:
            self.exporter.stop()
            self.exporter = None

    def export_file(self, blend: Path, scene: Any) -> None:
        self.cancel_export()
        self.unfinished.parent.mkdir(exist_ok=True)
        command = export.command(blend, scene.name, self.unfinished)
        self.exporter = Process(command, self.folder / "export.log")

    def export_unsaved(self, scene: Any) -> None:
        self.cancel_export()
        # Blender would keep the last snapshot as a backup.
        self.snapshot.unlink(missing_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(self.snapshot), copy=True, compress=False)
        self.export_file(self.snapshot, scene)

    def finish_export(self) -> None:
        """Hands a finished export to arcstep, and starts arcstep after the first."""
        if not self.exporter or (status := self.exporter.child.poll()) is None:
            return
        exporter, self.exporter = self.exporter, None
        self.snapshot.unlink(missing_ok=True)
        if status != 0:
            errors = [line for line in exporter.last_lines() if "Error" in line]
            raise LaunchError("\n".join([f"The export failed with status {status}.", *errors[-2:]]))
        if self.viewer:
            # Its warnings were about the last export.
            self.viewer.forget_output()
        self.unfinished.replace(self.level)
        if not self.viewer:
            try:
                self.viewer = Process(self.command, self.folder / "arcstep.log")
            except OSError as error:
                raise LaunchError(f"arcstep can't be started: {error}") from error

    def viewer_messages(self) -> list[str]:
        lines = self.viewer.last_lines() if self.viewer else []
        lines = [line.replace(f"{self.folder}{os.sep}", "") for line in lines]
        # The tour also prints its stops, which are no news.
        own = [line.removeprefix("arcstep: ") for line in lines if line.startswith("arcstep: ")]
        return (own or lines)[-MAX_MESSAGES:]

    def close(self) -> None:
        self.cancel_export()
        if self.viewer:
            self.viewer.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


session: Session | None = None
# What the panel shows: the last failure, and the last lines that arcstep has printed.
failure = ""
messages: list[str] = []


def redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def report_failure(text: str) -> None:
    """Shows a failure in the panel, and in a pop-up since the panel may be closed."""
    global failure
    failure = text

    def draw(menu: Any, _context: Any) -> None:
        for line in text.splitlines():
            menu.layout.label(text=line)

    manager = bpy.context.window_manager
    if not bpy.app.background:
        with bpy.context.temp_override(window=manager.windows[0]):
            manager.popup_menu(draw, title="arcstep", icon="ERROR")


@atexit.register
def stop() -> None:
    """Ends arcstep and any export, and removes their files."""
    global session
    if session:
        session.close()
        session = None


def poll() -> float | None:
    """The timer that watches both processes. It returns the time until its next call."""
    global messages
    if not session:
        return None
    shown = (session.exporter, failure, messages)
    # The status is taken first, so that the messages include the last ones.
    status = session.viewer.child.poll() if session.viewer else None
    try:
        messages = session.viewer_messages()
        session.finish_export()
    except (LaunchError, OSError) as error:
        report_failure(str(error))
    if status:
        report_failure("\n".join([f"arcstep ended with status {status}.", *messages]))
        messages = []
    if status is not None or not (session.viewer or session.exporter):
        stop()
    if not session or shown != (session.exporter, failure, messages):
        redraw_sidebars()
    return POLL_SECONDS if session else None


def before_save(*_: Any) -> None:
    # On Windows, Blender can't replace a file that the exporter has open.
    if session and session.scene_uid is not None:
        session.cancel_export()


def after_save(path: str, *_: Any) -> None:
    global failure
    if not session or Path(path) == session.snapshot:
        return
    scene = next((it for it in bpy.data.scenes if it.session_uid == session.scene_uid), None)
    if not scene:
        return
    failure = ""
    if not session.shows(scene):
        failure = "The unit scale has changed. Press the button to restart arcstep."
    else:
        try:
            session.export_file(Path(path), scene)
        except OSError as error:
            failure = f"The export can't be started: {error}"
    redraw_sidebars()


def before_load(*_: Any) -> None:
    if session:
        session.scene_uid = None


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    # Blender declares a property by an annotation that is a call, which is no type to mypy.
    program: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Program",
        description="The arcstep program. If this is empty, it is the one that wrote the "
        "extension, or else the one on the PATH",
        subtype="FILE_PATH",
    )

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "program")
        found = find_program(context)
        self.layout.label(text=found or "Not found", icon="CHECKMARK" if found else "ERROR")


class OpenScene(bpy.types.Operator):
    """Export the scene and stand in it, where the viewport is. Saving exports it again"""

    bl_idname = "arcstep.open"
    bl_label = "Open in arcstep"

    def execute(self, context: Any) -> set[str]:
        global session, failure, messages
        poll()
        failure = ""
        try:
            if not (session and session.shows(context.scene)):
                stop()
                messages = []
                if not (program := find_program(context)):
                    raise LaunchError(
                        "The arcstep program was not found. "
                        "Choose it under Preferences > Add-ons > arcstep."
                    )
                session = Session(context, program)
            if not bpy.app.timers.is_registered(poll):
                bpy.app.timers.register(poll, first_interval=POLL_SECONDS, persistent=True)
            session.export_unsaved(context.scene)
        except (LaunchError, OSError, RuntimeError) as error:
            failure = str(error)
            self.report({"ERROR"}, failure)
            return {"CANCELLED"}
        self.report({"INFO"}, "Exporting for arcstep")
        return {"FINISHED"}


class Stop(bpy.types.Operator):
    """Close arcstep, and stop exporting at each save"""

    bl_idname = "arcstep.stop"
    bl_label = "Close arcstep"

    def execute(self, _context: Any) -> set[str]:
        global failure, messages
        stop()
        failure, messages = "", []
        return {"FINISHED"}
