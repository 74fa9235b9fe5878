"""Gathers the facts about a level file, from arcstep and from the file's own JSON."""

import json
import math
import os
import struct
import subprocess
from pathlib import Path
from typing import Any

Facts = dict[str, Any]
Throw = dict[str, list[float]]

GLTF_SUFFIXES = (".glb", ".gltf")


def drop_at(x: float, z: float) -> Throw:
    return {"from": [x, 1.2, z], "velocity": [0, -1, 0]}


THROWS: dict[str, Throw] = {
    "floor": drop_at(2, 2),
    "doorway": {"from": [0, 1.2, -1], "velocity": [0, 0, -8]},
    "wall": {"from": [2, 2.8, -2], "velocity": [0, 0, -8]},
    "first stone": drop_at(-9, 3),
    "repeated stone": drop_at(-9, 0),
    "modifier disabled in viewports": drop_at(-6, 0),
    "modifier of an object disabled in viewports": drop_at(6, 0),
    "mark in an object's name": drop_at(-9, 9),
    "mark in an object's property": drop_at(-6, 9),
    "mark in a material's name": drop_at(-3, 9),
    "mark in a mesh's name": drop_at(0, 9),
    "mark in a collection's name": drop_at(3, 9),
    "mark in a collection's property": drop_at(6, 9),
    "nocol": drop_at(9, 9),
    "colonly": drop_at(9, 6),
    "collection disabled in renders": drop_at(-9, -9),
    "object hidden in the viewport": drop_at(-6, -9),
    "colonly disabled in renders": drop_at(-3, -9),
    "excluded collection": drop_at(0, -9),
    "beside the anchor": drop_at(9.4, -9),
}


def output_of(*command: str | Path, lines: list[Any] | None = None) -> str:
    """Runs a command with `lines` as JSON Lines on its input. Raises if it fails."""
    given = "".join(json.dumps(line) + "\n" for line in lines or [])
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def arcstep(*arguments: str | Path, lines: list[Any] | None = None) -> list[Any]:
    # An empty file takes the place of the user's own settings.
    output = output_of(os.environ["ARCSTEP"], *arguments, "--config", os.devnull, lines=lines)
    return [json.loads(line) for line in output.splitlines()]


def pose(place: Any) -> list[float]:
    return [*place["feet"], place["yaw"]]


def from_info(level: Path) -> Facts:
    [info] = arcstep("info", "--json", level)
    return {
        "triangles": info["triangles"],
        "bounds": info["bounds"]["min"] + info["bounds"]["max"],
        "spawn": info["spawn"] and pose(info["spawn"]),
        "anchors": [pose(anchor) for anchor in info["anchors"]],
        "viewpoints": sorted(pose(viewpoint) for viewpoint in info.get("viewpoints", [])),
        "warnings": info["warnings"],
    }


def from_aim(level: Path) -> Facts:
    verdicts = arcstep("aim", level, lines=list(THROWS.values()))
    return {
        name: verdict["landing"] or verdict["refused"]
        for name, verdict in zip(THROWS, verdicts, strict=True)
    }


def from_replay(level: Path) -> Facts:
    stand = [{"for": 0.1}]
    walk = [{"for": 0.1}, {"for": 3, "left": {"stick": [0, 1]}, "set": {"walk.speed": 2}}]
    start = arcstep("replay", "-", level, lines=stand)[0]
    end = arcstep("replay", "-", level, "--spawn", "0,0,-1,0", lines=walk)[-1]
    return {
        "start of play": pose(start),
        "walks through the doorway": math.isclose(end["feet"][2], -7, abs_tol=1),
    }


def document_of(level: Path) -> Any:
    content = level.read_bytes()
    if level.suffix == ".glb":
        [length] = struct.unpack_from("<I", content, 12)
        content = content[20 : 20 + length]
    return json.loads(content)


def from_file(level: Path) -> Facts:
    document = document_of(level)
    lamps = document.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights", [])
    primitives = [primitive for mesh in document["meshes"] for primitive in mesh["primitives"]]
    return {
        "lamps": sorted(lamp["type"] for lamp in lamps),
        "images": len(document.get("images", [])),
        "vertex colours": any("COLOR_0" in primitive["attributes"] for primitive in primitives),
        "compression": sorted(
            name for name in document.get("extensionsUsed", []) if name.endswith("_compression")
        ),
    }


def facts_about(level: Path) -> Facts:
    facts = from_info(level) | from_aim(level) | from_replay(level)
    return facts | from_file(level) if level.suffix in GLTF_SUFFIXES else facts
