"""The NVIDIA cards of this machine, and the builds of Paddle that can use them.

scripts/install.sh runs this file before anything is installed, so it imports only the standard
library. It then prints a line to each build: its description, and after a tab each the arguments
of its pip commands.
"""

import os
import platform
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

PADDLE = "3.3.1"
PYTHONS = (3, 10), (3, 13)  # the oldest that we support, and the newest that Paddle does
INDEX = "https://www.paddlepaddle.org.cn/packages/stable"

Version = tuple[int, ...]


class Card(NamedTuple):
    name: str
    capability: str  # empty where the driver is too old to say
    driver: str

    def __str__(self) -> str:
        capability, driver = self.capability or "unknown", self.driver or "unknown"
        return f"{self.name} (compute capability {capability}, driver {driver})"


class Cuda(NamedTuple):
    name: str
    oldest_driver: str  # that Paddle's guide names
    oldest_compatible_driver: str  # NVIDIA lets any CUDA 12.x run from this one
    oldest_card: Version
    newest_card: Version

    def has_code_for(self, card: Card) -> bool:
        # A driver that does not know the capability is older than any card that needs CUDA 12.
        return self.oldest_card <= (_version(card.capability) or (7, 0)) <= self.newest_card

    def runs_on(self, card: Card, by_the_guide: bool = True) -> bool:
        oldest = self.oldest_driver if by_the_guide else self.oldest_compatible_driver
        return self.has_code_for(card) and _version(card.driver) >= _version(oldest)


class Build(NamedTuple):
    description: str
    commands: list[list[str]]  # the arguments of each `pip install`


CU118 = Cuda("cu118", "450.80.02", "450.80.02", (6, 1), (8, 9))
CUDAS = [
    Cuda("cu129", "575", "525.60.13", (10, 0), (12, 9)),
    Cuda("cu126", "550.54.14", "525.60.13", (7, 5), (9, 0)),
    CU118,
]
OLDER_CPU_BUILDS = {("Linux", "aarch64"): "3.2.2", ("Darwin", "x86_64"): "3.0.0"}  # their newest
FROM_PYPI = Build(
    "Paddle 2.6.2 from PyPI, with NVIDIA's libraries for CUDA 11.8",
    [
        [
            "paddlepaddle-gpu==2.6.2",
            "numpy<2",
            "nvidia-cudnn-cu11==8.9.6.50",
            "nvidia-cublas-cu11==11.11.3.6",
            "nvidia-curand-cu11==10.3.0.86",
            "nvidia-nccl-cu11==2.19.3",
        ]
    ],
)


def find_cards() -> list[Card]:
    """Those that CUDA_VISIBLE_DEVICES leaves visible."""
    listed = [line for line in _nvidia_smi("-L") if line.startswith("GPU")]
    rows = _query("compute_cap,driver_version") or [f",{row}" for row in _query("driver_version")]
    cards = {}
    for number in range(max(len(listed), len(rows))):
        line = listed[number] if number < len(listed) else "an NVIDIA card"
        capability, _, driver = (rows[number] if number < len(rows) else "").partition(",")
        name = re.sub(r"^GPU \d+: | \(UUID.*", "", line)
        cards[str(number), line] = Card(name, _number_in(capability), _number_in(driver))
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return list(cards.values())
    return [
        card
        for wanted in os.environ["CUDA_VISIBLE_DEVICES"].replace(" ", "").split(",")
        for (number, line), card in cards.items()
        if wanted == number
        or wanted.startswith("MIG-")
        or (wanted[:4] == "GPU-" and wanted in line)
    ]


def builds_for(cards: list[Card]) -> list[Build]:
    """The first choice, and what to take where Paddle's own index cannot be reached."""
    if not cards:
        return [_cpu_because("there is no NVIDIA card")]
    cuda = _cuda_for(cards) or _cuda_for(cards[:1])
    if cuda is None:
        return [_cpu_because(why_no_build(cards[0]))]
    index = os.environ.get("DUREADER_PADDLE_INDEX", INDEX).rstrip("/")
    wheel, address = f"paddlepaddle-gpu=={PADDLE}", f"{index}/{cuda.name}/"
    first = Build(
        f"Paddle {PADDLE} for {cuda.name}, which suits {cards[0]}",
        # Paddle comes from its own index alone. That may lack some of NVIDIA's packages.
        [[wheel, "-i", address, "--no-deps"], [wheel, "--extra-index-url", address]],
    )
    if not CU118.runs_on(cards[0]):
        return [first, _cpu_because("PyPI's GPU build has no code for this card")]
    if sys.version_info >= (3, 13) or platform.machine() != "x86_64":
        return [first, _cpu_because("PyPI has no GPU build for this Python and processor")]
    return [first, FROM_PYPI]


def why_no_build(card: Card) -> str:
    """Empty where there is one."""
    if _cuda_for([card]):
        return ""
    if suited := [cuda for cuda in CUDAS if cuda.has_code_for(card)]:
        oldest = suited[-1].oldest_compatible_driver
        return f"{card} needs the driver {oldest} or newer: update the driver"
    return f"no build of Paddle has code for {card}"


def remedy(cards: list[Card]) -> str:
    """What to do where the installed Paddle cannot use the cards."""
    if cards and (cause := why_no_build(cards[0])):
        return cause
    install = " && pip install ".join(map(shlex.join, builds_for(cards)[0].commands))
    return (
        "run `bash scripts/install.sh --reinstall` in the checkout, or "
        f"`pip uninstall -y paddlepaddle paddlepaddle-gpu && pip install {install}`"
    )


def unsupported_python() -> str:
    """Empty where this one is supported."""
    if PYTHONS[0] <= sys.version_info[:2] <= PYTHONS[1]:
        return ""
    oldest, newest = (".".join(map(str, version)) for version in PYTHONS)
    return f"this is Python {platform.python_version()}, and Paddle needs {oldest} to {newest}"


def _cuda_for(cards: list[Card]) -> Cuda | None:
    """Where the guide names none, one that may run is taken, and the test of the card decides."""
    named = [cuda for cuda in CUDAS if all(map(cuda.runs_on, cards))]
    possible = [cuda for cuda in CUDAS if all(cuda.runs_on(card, False) for card in cards)]
    return next(iter(named or possible), None)


def _cpu_because(cause: str) -> Build:
    version = OLDER_CPU_BUILDS.get((platform.system(), platform.machine()), PADDLE)
    return Build(
        f"the CPU build of Paddle {version}, because {cause}", [[f"paddlepaddle=={version}"]]
    )


def _query(fields: str) -> list[str]:
    rows = _nvidia_smi(f"--query-gpu={fields}", "--format=csv,noheader")
    return [row for row in rows if _number_in(row.split(",")[-1])]


def _nvidia_smi(*arguments: str) -> list[str]:
    try:
        done = subprocess.run(["nvidia-smi", *arguments], capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [] if done.returncode else done.stdout.decode(errors="replace").splitlines()


def _number_in(field: str) -> str:
    return field.strip() if re.fullmatch(r"\s*\d+(\.\d+)*\s*", field) else ""


def _version(text: str) -> Version:
    return tuple(int(part) for part in text.split(".") if part)


if __name__ == "__main__":
    for build in builds_for(find_cards()):
        print(build.description, *map(" ".join, build.commands), sep="\t")
