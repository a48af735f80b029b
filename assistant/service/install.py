"""Starting `run` at login: a systemd user unit on Linux, a launchd agent on macOS."""

import hashlib
import os
import plistlib
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from assistant.errors import AssistantError
from assistant.processes import run_program
from assistant.store.database import make_private_folder
from assistant.store.folder import DataFolder
from assistant.store.scratch import private_file

TIMEOUT_S = 60
RESTART_S = 15

# Neither system passes on the shell's variables, with which the person's feeds and commands were tried.
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_KEPT = ("TZ", *_PROXIES, *map(str.upper, _PROXIES))
_KEPT_PATHS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")


@dataclass(frozen=True)
class LoginService:
    """A unit or an agent, and the commands that start and stop it."""

    path: Path
    text: str = field(repr=False)
    start: tuple[tuple[str, ...], ...]
    stop: tuple[str, ...]
    logs: str
    is_loaded: tuple[str, ...] = ()  # succeeds until it has gone, where `stop` does not wait for that

    @property
    def shown(self) -> str:
        """The text, without a proxy's password."""
        return re.sub(r'(?i)(_proxy(?:=|</key>\s*<string>)(?:\w+://)?)[^"<]*@', r"\1***@", self.text)

    @property
    def installed(self) -> bool:
        return self.path.exists()

    def install(self) -> None:
        """Writes the file and starts the service, or restarts it."""
        if self.installed:
            self._stop()
        make_private_folder(self.path.parent)
        with private_file(self.path) as draft:
            draft.write_text(self.text, encoding="utf-8")
        try:
            for command in self.start:
                run_program(command, timeout_s=TIMEOUT_S).checked()
        except AssistantError as error:
            raise AssistantError(
                f"Wrote {self.path}, but could not start it. {error}\n"
                "Try again from your desktop session or, on a server, after `loginctl enable-linger` and a new login. "
                "Or start `wherenext run` (with --all for everyone) some other way."
            ) from None

    def uninstall(self) -> bool:
        """False if it was not installed."""
        if not self.installed:
            return False
        self._stop()
        self.path.unlink()
        return True

    def _stop(self) -> None:
        with suppress(AssistantError):  # it may never have started
            run_program(self.stop, timeout_s=TIMEOUT_S)
            # Until launchd has let go of an agent, it refuses another of that name.
            deadline = time.monotonic() + TIMEOUT_S
            while self.is_loaded and time.monotonic() < deadline:
                if run_program(self.is_loaded, timeout_s=TIMEOUT_S).status:
                    break
                time.sleep(0.2)


def login_service(folder: DataFolder, user: str | None, system: str = sys.platform) -> LoginService:
    """For one person, or with None for everyone in the folder."""
    everyone = f"all-{hashlib.sha256(os.fsencode(folder.path.absolute())).hexdigest()[:8]}"
    name = f"wherenext-{everyone if user is None else folder.person_file(user).stem}"
    program = Path(sys.executable).with_name("wherenext")
    words = [
        str(program if program.exists() else Path(sys.argv[0]).absolute()),
        "run",
        "--all" if user is None else f"--user={user}",
        "--quiet",
    ]
    environment = {"WHERENEXT_HOME": str(folder.path.absolute()), "PATH": os.environ.get("PATH", os.defpath)}
    environment |= {name: os.environ[name] for name in _KEPT if name in os.environ}
    environment |= {name: str(Path(os.environ[name]).absolute()) for name in _KEPT_PATHS if os.environ.get(name)}
    if system == "linux":
        return _systemd_unit(f"{name}.service", words, environment)
    if system == "darwin":
        return _launchd_agent(name, words, environment, folder.path.absolute() / "service.log")
    raise AssistantError(
        "This needs systemd or launchd. On Windows, have Task Scheduler start `wherenext run` at log on."
    )


def _systemd_unit(name: str, words: list[str], environment: dict[str, str]) -> LoginService:
    # "$" is special in the arguments of ExecStart and nowhere else.
    command = " ".join([_quoted(words[0]), *(_quoted(word).replace("$", "$$") for word in words[1:])])
    variables = " ".join(_quoted(f"{key}={value}") for key, value in environment.items())
    text = f"""[Unit]
Description=wherenext: forecasts and calendar alerts
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Environment={variables}
Restart=on-failure
RestartSec={RESTART_S}
KillMode=mixed
UMask=0077

[Install]
WantedBy=default.target
"""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    systemctl = ("systemctl", "--user")
    return LoginService(
        config / "systemd" / "user" / name,
        text,
        start=((*systemctl, "daemon-reload"), (*systemctl, "enable", "--now", name)),
        stop=(*systemctl, "disable", "--now", name),
        logs=f"journalctl --user -u {name}",
    )


def _quoted(word: str) -> str:
    escaped = re.sub(r"""[\x00-\x1f"'\\]""", lambda match: f"\\x{ord(match[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _launchd_agent(label: str, words: list[str], environment: dict[str, str], log: Path) -> LoginService:
    agent = {
        "Label": label,
        "ProgramArguments": words,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RESTART_S,
        "StandardErrorPath": str(log),
        "Umask": 0o077,
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    session = f"gui/{os.getuid()}"
    return LoginService(
        path,
        plistlib.dumps(agent).decode(),
        start=(("launchctl", "bootstrap", session, str(path)),),
        stop=("launchctl", "bootout", f"{session}/{label}"),
        logs=str(log),
        is_loaded=("launchctl", "print", f"{session}/{label}"),
    )
