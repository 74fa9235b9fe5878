"""Makes every file in the folder given, and compares its facts with the expected ones."""

import contextlib
import io
import math
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import exports
import lamps_and_lift
import scene
from conversions import CONVERSIONS
from expected import ONLY_OF_GLTF, RIGHT, SOMETHING_ELSE
from observe import GLTF_SUFFIXES, Facts, facts_about

# In metres or degrees. The coarsest quantisation, 14 bits over the 24 m floor, has 1.5 mm steps.
TOLERANCE = 0.003


def agree(found: Any, wanted: Any) -> bool:
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(agree, found, wanted))
    if isinstance(found, int | float) and isinstance(wanted, int | float):
        return math.isclose(found, wanted, abs_tol=TOLERANCE)
    return bool(found == wanted)


def differences(level: Path, changes: Facts) -> list[str]:
    facts = facts_about(level)
    unknown = () if level.suffix in GLTF_SUFFIXES else ONLY_OF_GLTF

    def holds(name: str, wanted: Any) -> bool:
        if wanted == SOMETHING_ELSE:
            return not agree(facts[name], RIGHT[name])
        return agree(facts[name], wanted)

    return [
        f"{name}: {facts[name]}, but should be {wanted}"
        for name, wanted in (RIGHT | changes).items()
        if name not in unknown and not holds(name, wanted)
    ]


def report(name: str, faults: list[str]) -> bool:
    print("FAIL" if faults else "ok  ", name, flush=True)
    for fault in faults:
        print("      ", fault)
    return not faults


def check(level: Path, make: Callable[[Path], None], changes: Facts) -> bool:
    level.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Blender's exporter narrates every step.
        with contextlib.redirect_stdout(io.StringIO()):
            make(level)
        faults = differences(level, changes)
    except subprocess.CalledProcessError as error:
        faults = [f"{error.cmd[0]} exited with {error.returncode}: {error.stderr.strip()}"]
    return report(level.name, faults)


def main(folder: Path) -> int:
    scene.build()
    original = folder / "blender" / "blender.glb"
    passes = [check(original, exports.export, {})]
    for label, changes in exports.WHEN_UNTICKED.items():
        level = original.with_stem("blender-without-" + label.lower().replace(" ", "-"))
        passes.append(check(level, partial(exports.export, unticked=label), changes))
    for conversion in CONVERSIONS:
        # A folder for each, since some tools give fixed names to the files beside a .gltf.
        level = folder / Path(conversion.file).stem / conversion.file
        source = original.with_name(conversion.source)
        passes.append(check(level, partial(conversion.run, source), conversion.changes))
    exports.prepare_for_fbx_and_obj()
    passes.append(check(folder / "fbx" / "blender.fbx", exports.export_fbx, exports.AS_FBX))
    passes.append(check(folder / "obj" / "blender.obj", exports.export_obj, exports.AS_OBJ))
    with contextlib.redirect_stdout(io.StringIO()):
        faults = lamps_and_lift.faults_of_fbx(folder / "lamps-and-lift")
    passes.append(report("lamps-and-lift.fbx", faults))
    print(f"{sum(passes)} of {len(passes)} files are as expected. They are in {folder}")
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
