"""The arcstep tab of the 3D viewport's sidebar."""

import textwrap
from typing import Any

import bpy

from . import launch, losses, marks

# Marks are counted at each redraw, so in no more than this many of the selected objects.
MAX_COUNTED_OBJECTS = 1000
MAX_LISTED_NAMES = 5
# In pixels at an interface scale of 1: a letter's usual width, and what margins and an icon take.
LETTER_WIDTH = 6.5
MARGIN_WIDTH = 75
MIN_LETTERS_PER_LINE = 12


def draw_text(layout: Any, context: Any, text: str, icon: str = "BLANK1") -> None:
    """Draws text in as many lines as it needs, since a label does not wrap."""
    width = context.region.width / context.preferences.system.ui_scale - MARGIN_WIDTH
    letters = max(MIN_LETTERS_PER_LINE, int(width / LETTER_WIDTH))
    column = layout.column(align=True)
    column.scale_y = 0.8
    for paragraph in text.splitlines():
        for line in textwrap.wrap(paragraph, letters):
            column.label(text=line, icon=icon, translate=False)
            icon = "BLANK1"


class InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "arcstep"


class MainPanel(InSidebar, bpy.types.Panel):
    bl_idname = "ARCSTEP_PT_main"
    bl_label = "arcstep"

    def draw(self, context: Any) -> None:
        session = launch.session
        is_shown = session is not None and session.shows(context.scene)
        row = self.layout.row(align=True)
        row.scale_y = 1.5
        if is_shown:
            row.operator(launch.OpenScene.bl_idname, text="Export Again", icon="FILE_REFRESH")
        else:
            row.operator(launch.OpenScene.bl_idname, icon="PLAY")
        if session:
            row.operator(launch.Stop.bl_idname, text="", icon="X")
            if session.exporter:
                state = "Exporting…"
            elif is_shown:
                state = "Each save updates arcstep."
            else:
                state = "arcstep shows another scene."
            draw_text(self.layout, context, state, "INFO")
        if launch.failure:
            box = self.layout.box()
            box.alert = True
            draw_text(box, context, launch.failure, "ERROR")
        for message in launch.messages:
            draw_text(self.layout, context, message, "DOT")


class MarksPanel(InSidebar, bpy.types.Panel):
    bl_idname = "ARCSTEP_PT_marks"
    bl_parent_id = MainPanel.bl_idname
    bl_label = "Marks on the Selection"

    def draw(self, context: Any) -> None:
        selected = context.selected_editable_objects[:MAX_COUNTED_OBJECTS]
        counts = marks.count_marks(selected)
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for mark, (label, _) in marks.MARKS.items():
            is_on_all = 0 < counts[mark] == len(selected)
            is_on_some = 0 < counts[mark] < len(selected)
            button = grid.operator(
                marks.SetMark.bl_idname,
                text=f"{label} ({counts[mark]})" if is_on_some else label,
                depress=is_on_all,
            )
            button.mark = mark
            button.enable = not is_on_all


class LossesPanel(InSidebar, bpy.types.Panel):
    bl_idname = "ARCSTEP_PT_losses"
    bl_parent_id = MainPanel.bl_idname
    bl_label = "Lost in the Export"

    def draw(self, context: Any) -> None:
        found = losses.current()
        if not found:
            draw_text(self.layout, context, "Nothing was found.", "CHECKMARK")
        for what, remedy, names in found:
            listed = ", ".join(names[:MAX_LISTED_NAMES])
            if len(names) > MAX_LISTED_NAMES:
                listed += f" and {len(names) - MAX_LISTED_NAMES} more"
            draw_text(self.layout, context, f"{what}: {listed}\n{remedy}", "ERROR")
