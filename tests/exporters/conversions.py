"""The converters' common modes, and what each of them loses."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from expected import (
    NO_CAMERAS,
    NO_EMPTIES,
    NO_LAMPS,
    NO_MESH_NAMES,
    NO_NODE_NAMES,
    NO_PROPERTIES,
    SOMETHING_ELSE,
)
from observe import Facts, output_of


@dataclass
class Conversion:
    file: str
    command: str
    changes: Facts = field(default_factory=dict)
    source: str = "blender.glb"

    def run(self, source: Path, target: Path) -> None:
        places = {"IN": str(source), "OUT": str(target), "python": sys.executable}
        output_of(*(places.get(word, word) for word in shlex.split(self.command)))


MESHOPT: Facts = {"compression": ["EXT_meshopt_compression"]}
KHR_MESHOPT: Facts = {"compression": ["KHR_meshopt_compression"]}
DRACO: Facts = {"compression": ["KHR_draco_mesh_compression"]}

PACK = "gltfpack -i IN -o OUT"
PACK_KEEPING = f"{PACK} -kn -km -ke"
# The pads keep their nodes, and so their names, because they are all one shape.
PACKED = NO_EMPTIES | NO_PROPERTIES | NO_MESH_NAMES

OPTIMIZE = "gltf-transform optimize IN OUT"
OPTIMIZE_KEEPING = (
    f"{OPTIMIZE} --flatten false --join false --instance false --palette false --prune false"
)
OPTIMIZED = NO_NODE_NAMES | NO_PROPERTIES | NO_MESH_NAMES

# assimp 5.2 fails an assertion of its own on a file with lamps.
UNLIT = "blender-without-punctual-lights.glb"
# It lists these two extensions as used in every file that it writes.
LISTED_BY_ASSIMP: Facts = {
    "warnings": [
        "FB_ngon_encoding is ignored",
        "KHR_materials_volume only tints; glass is drawn thin, with no refraction",
    ]
}
THROUGH_ASSIMP = NO_LAMPS | NO_CAMERAS | NO_PROPERTIES | LISTED_BY_ASSIMP

TRIMESH = "python -c 'import sys, trimesh; trimesh.load(sys.argv[1]).export(sys.argv[2])' IN OUT"

# trimesh writes 36 colours for the 48 vertices of the stones, which deserves a warning.
MISCOUNTED_COLOURS: Facts = {"warnings": SOMETHING_ELSE}

CONVERSIONS = [
    Conversion("gltfpack.glb", PACK, PACKED),
    Conversion("gltfpack-c.glb", f"{PACK} -c", PACKED | MESHOPT),
    Conversion("gltfpack-cc.glb", f"{PACK} -cc", PACKED | MESHOPT),
    Conversion("gltfpack-cz.glb", f"{PACK} -cz", PACKED | KHR_MESHOPT),
    Conversion("gltfpack-keep.gltf", PACK_KEEPING, NO_MESH_NAMES),
    Conversion("gltfpack-keep-c.glb", f"{PACK_KEEPING} -c", NO_MESH_NAMES | MESHOPT),
    Conversion("gltfpack-keep-cc.glb", f"{PACK_KEEPING} -cc", NO_MESH_NAMES | MESHOPT),
    Conversion("gltfpack-keep-cz.glb", f"{PACK_KEEPING} -cz", NO_MESH_NAMES | KHR_MESHOPT),
    Conversion("transform-copy.gltf", "gltf-transform copy IN OUT"),
    Conversion("transform-draco.glb", "gltf-transform draco IN OUT", DRACO),
    Conversion("transform-meshopt.glb", "gltf-transform meshopt IN OUT", MESHOPT),
    Conversion("transform-quantize.glb", "gltf-transform quantize IN OUT"),
    Conversion("transform-webp.glb", "gltf-transform webp IN OUT"),
    Conversion("transform-optimize.glb", OPTIMIZE, OPTIMIZED | MESHOPT),
    Conversion("transform-optimize-keep.glb", OPTIMIZE_KEEPING, NO_MESH_NAMES | MESHOPT),
    Conversion("three.glb", "node three-export.mjs IN OUT", NO_MESH_NAMES),
    Conversion("three.gltf", "node three-export.mjs IN OUT", NO_MESH_NAMES),
    Conversion("trimesh.glb", TRIMESH, MISCOUNTED_COLOURS),
    Conversion("trimesh.gltf", TRIMESH, MISCOUNTED_COLOURS),
    Conversion("assimp.glb", "assimp export IN OUT -fglb2", THROUGH_ASSIMP, UNLIT),
    Conversion("assimp.gltf", "assimp export IN OUT -fgltf2", THROUGH_ASSIMP, UNLIT),
]
