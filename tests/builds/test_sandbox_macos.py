"""What can be tested of the macOS sandbox without macOS: its probe and the text of its profile."""

from pathlib import Path

import pytest

from ideamine.builds.sandbox import seatbelt
from ideamine.builds.sandbox.confinement import Confinement

NETSTAT = """Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp4       0      0  192.168.1.5.52000      192.168.1.9.443        ESTABLISHED
"""
# Stands in for sandbox-exec with a real sandbox. It opens the probe's worktree, and what is given.
CONFINING = """
w=$(echo "$TMPDIR"/*/worktree); echo "$2" >~/profile; shift 2
exec bwrap --ro-bind / / --tmpfs "$TMPDIR" --bind "$w" "$w" {} --remount-ro "$TMPDIR" "$@"
"""
CLOSED_GIT = '--ro-bind "$w/.git" "$w/.git"'


@pytest.mark.parametrize(
    ("sandbox_exec", "is_trusted"),
    [
        (CONFINING.format(f"{CLOSED_GIT} --unshare-net"), True),
        (CONFINING.format(CLOSED_GIT), False),
        (CONFINING.format("--unshare-net"), False),
        (
            CONFINING.format(f'{CLOSED_GIT} --unshare-net --ro-bind "$w/../canary" "$w/../canary"'),
            False,
        ),
        ('shift 2; exec "$@"', False),
        ("exit 65", False),
    ],
    ids=["tight", "open ports", "writable .git", "readable canary", "no rules", "bad profile"],
)
def test_the_probe_trusts_only_a_sandbox_that_holds(sandbox, monkeypatch, sandbox_exec, is_trusted):
    scripts = {
        "_PROGRAM": sandbox_exec,
        "_NETSTAT": f"echo '{NETSTAT}'",
        "_NETCAT": 'exec socat -u - "TCP:$2:$3"',
    }
    for name, script in scripts.items():
        (sandbox.root / name).write_text(f"#!/bin/sh\n{script}\n")
        (sandbox.root / name).chmod(0o755)
        monkeypatch.setattr(seatbelt, name, str(sandbox.root / name))
    monkeypatch.setattr("tempfile.tempdir", sandbox.env["TMPDIR"])
    assert (seatbelt.problem() is None) == is_trusted
    if is_trusted:
        assert (sandbox.user / "profile").read_text().splitlines()[-2:] == [
            f'(deny network-outbound (remote ip "localhost:{port}"))' for port in (3000, 5432)
        ]


def test_the_deeper_rule_comes_later_and_a_path_stays_text():
    checkout = Path('/opt/Zoë\'s "shop"')
    confinement = Confinement(
        worktree=Path("/builds/worktree"),
        scratch=Path("/builds/scratch"),
        checkout=checkout,
        git_dir=checkout / ".git",
        hidden=(checkout / ".git" / "config",),
    )
    read = "file-read-data file-read-xattr"
    assert [rule for rule in seatbelt.profile(confinement, []).split("\n") if "/opt" in rule] == [
        f'(allow {read} (subpath "/opt"))',
        rf"""(deny {read} (subpath "/opt/Zoë's \"shop\""))""",
        rf"""(allow {read} (subpath "/opt/Zoë's \"shop\"/.git"))""",
        rf"""(deny {read} (subpath "/opt/Zoë's \"shop\"/.git/config"))""",
    ]
