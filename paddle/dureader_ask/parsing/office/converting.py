"""Has LibreOffice convert what no parser here reads, once for each version of a file."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from dureader.errors import DuReaderError, MissingExtra, Unreadable
from dureader_ask.parsing.kept import kept_path
from dureader_ask.parsing.office.package import main_part
from dureader_ask.parsing.office.trees import value_of

SECONDS = 120
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",  # linked pictures
    },
    "Writer/Content/Update": {"Link": "0"},  # never; the two programs count differently
    "Calc/Content/Update": {"Link": "1"},
}


class Foreign(Unreadable):
    """No parser here reads it, but LibreOffice may. It says what the file is."""


def libreoffice() -> str | None:
    on_a_mac = "/Applications/LibreOffice.app/Contents/MacOS"
    return shutil.which("soffice") or shutil.which("soffice", path=on_a_mac)


def converted(data: bytes, target: str, cause: str) -> bytes:
    """`target` is docx, xlsx or pptx. `cause` is why it needs converting."""
    path = kept_path(data, ".converted")
    if path.is_file():
        return path.read_bytes()
    if not (program := libreoffice()):
        raise MissingExtra(f"{cause}; LibreOffice may read it: `apt install libreoffice`")
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # In the cache, where the next run erases what a killed one left.
    place = path.parent if os.access(path.parent, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix=f"{path.stem}.work", dir=place) as name:
        result = _run(program, Path(name), data, target)
        if not result.is_file() or (target == "docx" and _was_taken_for_text(result)):
            raise Unreadable(f"{cause}, and LibreOffice cannot open it")
        result.chmod(0o600)
        return (result.replace(path) if place else result).read_bytes()


def _was_taken_for_text(result: Path) -> bool:
    """LibreOffice opens bytes that it does not know as plain text, all of it in this style."""
    tree = main_part(result.read_bytes()).tree
    return {value_of(line, "pPr/pStyle") for line in tree.iter("{*}p")} == {"PreformattedText"}


def _run(program: str, work: Path, data: bytes, target: str) -> Path:
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{group}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for group, settings in _SETTINGS.items()
        for name, value in settings.items()
    )
    (work / "profile/user").mkdir(parents=True)
    (work / "profile/user/registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )
    (source := work / "file").write_bytes(data)  # without a suffix, so its bytes decide
    command = [program, f"-env:UserInstallation={(work / 'profile').as_uri()}", "--headless"]
    command += ["--norestore", "--convert-to", target, "--outdir", str(work / "out"), str(source)]
    silent, variables = subprocess.DEVNULL, os.environ | {"TMPDIR": str(work)}
    with subprocess.Popen(
        command, stdin=silent, stdout=silent, stderr=silent, env=variables, start_new_session=True
    ) as process:
        try:
            process.wait(SECONDS)
        except subprocess.TimeoutExpired:
            raise DuReaderError(f"LibreOffice did not convert it within {SECONDS} s") from None
        finally:
            with suppress(ProcessLookupError):  # the command only starts the real program
                os.killpg(process.pid, signal.SIGKILL)
    return work / "out" / f"file.{target}"
