"""What is compared: the targets, and the configurations that they run in."""

import sysconfig
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from . import binutils
from .programs import SOURCES, Unit, link
from .toolchain import ASAN, LITE, REZZAN, ROOT, STOCK, Flavor


@dataclass(frozen=True)
class Config:
    name: str
    title: str
    flavor: Flavor
    rewinds: bool = False
    is_harness: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)


CONFIGS = {
    config.name: config
    for config in (
        Config("stock", "AFL++", STOCK),
        Config("asan", "AFL++, ASan", ASAN),
        Config("rezzan", "Fork, ReZZan", REZZAN),
        Config("lite", "Fork, ReZZan lite", LITE),
        Config(
            "profile-no-vfs", "Rewind, no VFS", STOCK, True, settings={"AFL_PROFILE_NO_VFS": "1"}
        ),
        Config("profile", "Rewind", STOCK, True),
        Config("profile-rezzan", "Rewind, ReZZan", REZZAN, True),
        Config("profile-asan", "Rewind, ASan", ASAN, True),
        Config("loop-asan", "Harness, ASan", ASAN, is_harness=True),
    )
}
# The harness with no sanitizer, which only the empty program is measured in.
LOOP = Config("loop", "Harness", STOCK, is_harness=True)
TITLES = {config.name: config.title for config in (*CONFIGS.values(), LOOP)}

Builder = Callable[[Flavor], Path]


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    seeds: Path
    arguments: tuple[str, ...]
    build: Builder
    build_harness: Builder | None = None
    # A server is rewound as it is, through this socket. For plain forks it needs a patch.
    socket: str | None = None
    build_patched: Builder | None = None
    flavors: Collection[Flavor] = (STOCK, ASAN, REZZAN, LITE)
    # The engine's limit on one run, unless the user chooses one.
    timeout_ms: int = 50
    # Where it runs, if not in an empty folder.
    directory: Path | None = None

    def allows(self, config: Config) -> bool:
        needs_vfs = self.socket and "AFL_PROFILE_NO_VFS" in config.settings
        if needs_vfs or config.flavor not in self.flavors:
            return False
        return self.build_harness is not None or not config.is_harness

    def command(self, config: Config) -> list[str]:
        """The command line under a configuration. Builds the program if need be."""
        if config.is_harness and self.build_harness:
            return [str(self.build_harness(config.flavor))]
        build = self.build if config.rewinds else self.build_patched or self.build
        return [str(build(config.flavor)), *self.arguments]


SEEDS = ROOT / "testcases"
_COMMAND = Unit(SOURCES / "command.c")
_LOOP = Unit(SOURCES / "loop.c")
_POOL = Unit(SOURCES / "pool.c")
_DUKTAPE = "/usr/share/duktape/duktape.c"
_JSON = Unit(SOURCES / "json.cc", needs=("/usr/include/nlohmann/json.hpp", "nlohmann-json3-dev"))

_binutils = cache(binutils.build)


def _program(name: str, *units: Unit, flags: Sequence[str] = ()) -> Builder:
    return cache(lambda flavor: link(name, flavor, units, *flags))


def _tool(name: str, seeds: str, *arguments: str, harness: Builder | None = None) -> Target:
    return Target(name, SEEDS / seeds, arguments, lambda flavor: _binutils(flavor)[name], harness)


def _library(name: str, seeds: str, *units: Unit) -> Target:
    command, harness = _program(name, _COMMAND, *units), _program(f"{name}-loop", _LOOP, *units)
    return Target(name, SEEDS / seeds, ("@@",), command, harness)


def _server(name: str, port: int, unit: Unit) -> Target:
    patched = _program(f"{name}-patched", replace(unit, flags=("-DHAND_PATCHED",)))
    build = _program(name, unit)
    return Target(name, SEEDS / name, (str(port),), build, None, f"tcp:{port}", patched)


def _embedded_python(name: str, *flags: str) -> Target:
    """The interpreter is the one that runs this script. Its library has no instrumentation."""
    headers, setting = sysconfig.get_path("include"), sysconfig.get_config_var
    flags = (*flags, f"-I{headers}", f'-DHOME_OF_PYTHON="{setting("installed_base")}"')
    unit = Unit(SOURCES / "python.c", flags, (f"{headers}/Python.h", "libpython3-dev"))
    build = _program(name, unit, flags=[f"-lpython{setting('LDVERSION')}"])
    return Target(name, SEEDS / "json", ("@@",), build, timeout_ms=1000)


def _libfuzzer_harness(name: str, seeds: str, unit: Unit) -> Target:
    build = _program(name, Unit(SOURCES / "libfuzzer.c"), unit, flags=["-fsanitize=fuzzer"])
    return Target(name, SEEDS / seeds, (), build)


@cache
def _demangler(flavor: Flavor) -> Path:
    libiberty = _binutils(flavor)["cxxfilt"].parent.parent / "libiberty/libiberty.a"
    return link("cxxfilt-loop", flavor, [_LOOP, Unit(SOURCES / "demangle.c")], libiberty)


TARGETS = {
    target.name: target
    for target in (
        _tool("readelf", "elf", "-a", "@@"),
        _tool("objdump", "elf", "-d", "@@"),
        _tool("nm", "elf", "-C", "@@"),
        _tool("size", "elf", "@@"),
        _tool("cxxfilt", "symbols", harness=_demangler),
        _tool("as", "asm", "@@", "-o", "out.o"),
        _library(
            "duktape",
            "js",
            Unit(SOURCES / "javascript.c", needs=("/usr/include/duktape.h", "duktape-dev")),
            Unit(Path(_DUKTAPE), needs=(_DUKTAPE, "duktape-dev")),
        ),
        _library(
            "stb_image",
            "images",
            Unit(SOURCES / "image.c", needs=("/usr/include/stb/stb_image.h", "libstb-dev")),
        ),
        _library("json", "json", _JSON),
        Target("pool", SEEDS / "json-lines", ("@@",), _program("pool", _POOL, _JSON)),
        _libfuzzer_harness("libfuzzer", "json", _JSON),
        _embedded_python("cpython"),
        _embedded_python("cpython-init", "-DHAND_PLACED"),
        _server(
            "http",
            8080,
            Unit(SOURCES / "http.cc", needs=("/usr/include/boost/beast.hpp", "libboost-dev")),
        ),
    )
}
BINUTILS_READERS = ("readelf", "objdump", "nm", "size")
# Those with no harness, and no start-up so long that it would decide a mean.
COMMAND_LINE_PROGRAMS = (*BINUTILS_READERS, "cxxfilt", "as", "duktape", "stb_image", "json")

_EMPTY = Unit(SOURCES / "empty.c")
EMPTY = Target(
    "empty", SEEDS / "records", (), _program("empty", _EMPTY), _program("empty-loop", _LOOP, _EMPTY)
)

_unrewindable = _program("unrewindable", Unit(SOURCES / "unrewindable.c"))
UNREWINDABLE = [
    Target(name, SEEDS / "records", arguments, _unrewindable)
    for name, arguments in (("input in a file", ("@@",)), ("input on stdin", ()))
]

_records = _program("records", Unit(SOURCES / "faulty/records.c"))
PLANTED_BUGS = {
    bug: Target(bug, SEEDS / "records", (bug, "@@"), _records)
    for bug in ("heap-overflow", "stack-overflow", "global-overflow", "use-after-free")
}


def scaled(name: str, *flags: str) -> Target:
    build = _program("scaling" + "".join(flags), Unit(SOURCES / "scaling.c", flags))
    return Target(name, SEEDS / "records", ("@@",), build)
