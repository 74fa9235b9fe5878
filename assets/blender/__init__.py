"""Opens the scene in arcstep with one button, and exports it again at each save."""

import bpy

from . import launch, losses, marks, panel

CLASSES = (
    launch.Preferences,
    launch.OpenScene,
    launch.Stop,
    marks.SetMark,
    panel.MainPanel,
    panel.MarksPanel,
    panel.LossesPanel,
)
HANDLERS = (
    (bpy.app.handlers.save_pre, launch.before_save),
    (bpy.app.handlers.save_post, launch.after_save),
    (bpy.app.handlers.load_pre, launch.before_load),
    (bpy.app.handlers.load_post, losses.after_load),
    (bpy.app.handlers.depsgraph_update_post, losses.after_update),
)


def register() -> None:
    for item in CLASSES:
        bpy.utils.register_class(item)
    for handlers, handler in HANDLERS:
        # Blender drops all other handlers when it opens a file.
        handlers.append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    launch.stop()
    for timer in (launch.poll, losses.rescan):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    for handlers, handler in HANDLERS:
        handlers.remove(handler)
    for item in reversed(CLASSES):
        bpy.utils.unregister_class(item)
