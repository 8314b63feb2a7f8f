"""Has latticebench compress made-up surveys, and laspy and PDAL read them back. scripts/check-laz runs it."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import laspy
import numpy as np
import pdal
from laspy.vlrs.vlrlist import VLRList

CHUNK = 50_000
WAVEFORM_FORMATS = (4, 5, 9, 10)
NOTE = b"an extended record, which follows the chunk table"


def wandering_records(random: np.random.Generator, count: int, size: int) -> bytes:
    """Returns records in which each byte mostly stays, sometimes steps and now and then jumps."""
    steps = np.zeros(1024, np.uint8)
    steps[:96], steps[96:128] = 1, 255
    steps[128:144] = random.integers(0, 256, 16)
    chosen = steps[random.integers(0, len(steps), (count, size), np.uint16)]
    return np.cumsum(chosen, axis=0, dtype=np.uint8).tobytes()


def make_survey(point_format: int, extra: bool, count: int) -> Any:
    random = np.random.default_rng([point_format, extra, count])
    version = "1.2" if point_format < 4 else "1.3" if point_format < 6 else "1.4"
    header = laspy.LasHeader(point_format=point_format, version=version)
    if extra:
        header.add_extra_dims([laspy.ExtraBytesParams("ring", "u1"), laspy.ExtraBytesParams("echo", "i4")])
    records = bytearray(wandering_records(random, count, header.point_format.size))
    survey = laspy.LasData(header, laspy.PackedPointRecord.from_buffer(records, header.point_format))
    if "gps_time" in header.point_format.dimension_names:
        pulses = np.cumsum(random.choice([0, 1, 1, 1, 2, 30, 900, -3], count))
        flight_lines = np.cumsum(random.random(count) < 0.01) % 6
        survey.gps_time = 3e8 + 1e4 * flight_lines + 1e-5 * pulses
    if point_format >= 6:
        survey.scanner_channel = np.cumsum(random.choice([0, 0, 0, 0, 1, 2, 3], count)) % 4
        survey.evlrs = VLRList([laspy.VLR("peers", 1, "", NOTE)])
    return survey


def read_with_pdal(path: Path) -> bytes:
    pipeline = pdal.Reader.las(str(path), use_eb_vlr=True).pipeline()
    pipeline.execute()
    return b"".join(array.tobytes() for array in pipeline.arrays)


def faults(command: str, plain: Path, survey: Any) -> list[str]:
    """Returns what the peers get wrong about a survey that the command has compressed."""
    compressed, found = plain.with_suffix(".laz"), []
    survey.write(plain)
    subprocess.run([command, "convert", plain, compressed], check=True, stdout=subprocess.DEVNULL)
    for backend in (laspy.LazBackend.Lazrs, laspy.LazBackend.LazrsParallel):  # the second needs the chunk table
        back = laspy.read(compressed, laz_backend=backend)
        if not back.header.are_points_compressed or back.points.array.tobytes() != survey.points.array.tobytes():
            found.append(f"{backend.name} reads other records")
        if survey.evlrs and [record.record_data for record in back.evlrs] != [NOTE]:
            found.append(f"{backend.name} does not find the extended record")
    # PDAL refuses the waveform formats, compressed or not.
    if survey.point_format.id not in WAVEFORM_FORMATS and read_with_pdal(compressed) != read_with_pdal(plain):
        found.append("PDAL reads other points")
    return found


def main(command: str, folder: Path) -> int:
    cases = [(point_format, extra, CHUNK + 777) for point_format in range(11) for extra in (False, True)]
    cases += [(point_format, True, count) for point_format in (3, 8) for count in (0, 1, CHUNK, CHUNK + 1)]
    failed = 0
    for point_format, extra, count in cases:
        plain = folder / f"format{point_format}_{'extra' if extra else 'standard'}_{count}.las"
        found = faults(command, plain, make_survey(point_format, extra, count))
        if found:
            print(f"{plain.stem}: {'; '.join(found)}", file=sys.stderr)
            failed += 1
    print(f"{len(cases) - failed} of {len(cases)} LAZ files are read back unchanged")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
