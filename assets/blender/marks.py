"""Sets and clears arcstep's marks, as custom properties of the selected objects."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import bpy

# Each mark's label and effect. docs/levels.md has the rules.
MARKS = {
    "noteleport": ("No Teleport", "Solid and walkable, but no landing"),
    "nocol": ("Not Solid", "Drawn, but not solid"),
    "colonly": ("Not Drawn", "Solid, but not drawn"),
    "noimp": ("Left Out", "Neither drawn nor solid"),
    "door": ("Door", "A door that opens"),
    "locked": ("Locked", "A door that stays solid"),
    "ladder": ("Ladder", "A teleport that hits it lands at its far end"),
    "navmesh": ("Navmesh", "Invisible ground that blocks nothing"),
    "spawn": ("Spawn", "The player starts here, facing the object's Y axis"),
    "anchor": ("Anchor", "A viewpoint, to which nearby landings snap"),
}


def is_truthy(value: Any) -> bool:
    return value.lower() == "true" if isinstance(value, str) else bool(value == 1)


def count_marks(objects: Iterable[Any]) -> Counter[str]:
    """How many of the objects have each mark as a property. arcstep ignores letter case."""
    counts: Counter[str] = Counter()
    for owner in objects:
        counts.update(
            MARKS.keys() & {key.lower() for key, value in owner.items() if is_truthy(value)}
        )
    return counts


class SetMark(bpy.types.Operator):
    """Set or clear a mark on the selected objects"""

    bl_idname = "arcstep.set_mark"
    bl_label = "Set arcstep Mark"
    bl_options = {"REGISTER", "UNDO"}

    mark: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Mark", items=[(mark, *texts) for mark, texts in MARKS.items()]
    )
    enable: bpy.props.BoolProperty(name="Set", default=True)  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: Any) -> bool:
        # The other modes' undo steps don't hold an object's properties.
        cls.poll_message_set("Select objects in Object Mode")
        return bool(context.mode == "OBJECT" and context.selected_editable_objects)

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return f"{MARKS[properties.mark][1]} ({properties.mark})"

    def execute(self, context: Any) -> set[str]:
        for owner in context.selected_editable_objects:
            for key in [key for key, _ in owner.items() if key.lower() == self.mark]:
                del owner[key]
            if self.enable:
                owner[self.mark] = True
        return {"FINISHED"}
