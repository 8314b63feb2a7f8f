"""Writes a model's folder, whole or not at all."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from . import example
from .errors import ExportError
from .recording import Recording

_COMMAND = "latticebench"
_WEIGHTS, _SETTINGS, _GRAPH = "weights.safetensors", "model.json", "graph.json"
_FILES = [_WEIGHTS, _SETTINGS, example.FILE, "graph.mlir", _GRAPH]


def check_free(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and a model is a folder")
    if not force and any((folder / name).exists() for name in _FILES):
        raise FileExistsError(f"{folder} holds a model already: choose another folder, or replace it with force=True")


def write(folder: Path, recording: Recording, settings: dict[str, Any], keep_example: bool) -> None:
    """Nothing in the folder changes until the model has been written beside it, and has passed its check."""
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    with tempfile.TemporaryDirectory(prefix=".golattice-", dir=nearest) as temporary:
        draft = Path(temporary)
        save_file(recording.weights, str(draft / _WEIGHTS))
        (draft / _GRAPH).write_text(_by_lines(recording.document()), encoding="utf-8")
        (draft / _SETTINGS).write_text(_by_lines(settings), encoding="utf-8")
        example.write(recording, draft)
        _verify(draft)
        if not keep_example:
            (draft / example.FILE).unlink()
        folder.mkdir(parents=True, exist_ok=True)
        # Without a graph, the folder cannot be taken for a model while its files are of two.
        (folder / _GRAPH).unlink(missing_ok=True)
        for name in _FILES:
            if (draft / name).exists():
                shutil.copymode(draft / _GRAPH, draft / name)  # safetensors leaves its files private
                (draft / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)


def _by_lines(document: dict[str, Any]) -> str:
    """Returns JSON with a line for each entry of a list, since errors in a graph give their line."""

    def text(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(text, value)) + "\n  ]"
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    return "{\n" + ",\n".join(f'  "{key}": {text(value)}' for key, value in document.items()) + "\n}\n"


def _verify(draft: Path) -> None:
    command = shutil.which(_COMMAND)
    if command is None:
        warnings.warn(f"{_COMMAND} is not on the path, so the model has not been checked: run `{_COMMAND} verify` on it", stacklevel=4)
        return
    run = subprocess.run([command, "verify", str(draft), "--backend", "cpu", "--json"], capture_output=True, encoding="utf-8", check=False)
    if run.returncode != 0:
        failures = [case["error"] for case in json.loads(run.stdout or "{}").get("cases", [])]
        raise ExportError(f"{_COMMAND} verify failed, so nothing was written: {' '.join(failures) or run.stderr.strip()}")
