"""Which coordinator to dial: from arguments, the environment or a profile, in the order of the `quarry` command."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from quarry.errors import BadInput, NoServer, located
from quarry.values import PathLike

_KEYS = ("server", "token_file", "ca_file")


@dataclass(frozen=True)
class Endpoint:
    server: str
    token_file: Path
    ca_file: Path | None = None

    def command_options(self) -> list[str]:
        """The options that make the `quarry` command dial this coordinator from any folder."""
        options = [f"--server={self.server}", f"--token-file={self.token_file.absolute()}"]
        return [*options, f"--ca-file={self.ca_file.absolute()}"] if self.ca_file else options


def find_endpoint(
    server: str | None, token_file: PathLike | None, ca_file: PathLike | None, profile: str | None
) -> Endpoint:
    given = {key: os.fspath(value) for key, value in zip(_KEYS, (server, token_file, ca_file), strict=True) if value}
    found = (_read_profile(profile) if profile else _read_environment()) | given
    # A profile that is not named here must not lend its token to another server.
    if "server" not in found:
        name = os.environ.get("QUARRY_PROFILE")
        if not name and not _profile_file("default").is_file():
            raise NoServer("no coordinator is named: give its HOST:PORT, or set QUARRY_SERVER")
        found = _read_profile(name or "default") | found
    if "token_file" not in found:
        raise NoServer("a coordinator asks for a token: give token_file, or set QUARRY_TOKEN_FILE")
    files = {key: Path(value).expanduser() for key, value in found.items() if key != "server"}
    return Endpoint(found["server"], **files)


def _read_environment() -> dict[str, str]:
    return {key: value for key in _KEYS if (value := os.environ.get(f"QUARRY_{key.upper()}"))}


def _profile_file(name: str) -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "quarry", f"{name}.toml")


def _read_profile(name: str) -> dict[str, str]:
    file = _profile_file(name)
    with located(f"the profile {file}"):
        try:
            typed = tomllib.loads(file.read_text("utf-8-sig"))
        except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as fault:
            raise BadInput(f"not valid TOML: {fault}") from None
        table = {key.lower().replace("-", "_"): value for key, value in typed.items()}
        if not all(key in _KEYS and isinstance(value, str) and value for key, value in table.items()):
            raise BadInput("it may have the keys server, token_file and ca_file, each with text in quotes")
        if "server" not in table:
            raise BadInput("server is missing")
    return {
        key: value if key == "server" or value.startswith("~/") else str(file.parent / value)
        for key, value in table.items()
    }
