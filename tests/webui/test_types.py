"""The pages' types are generated from the operations, and tsc holds each call to them."""

import json
import re
import shutil
import subprocess

import write_page_types
from tests.support.sandbox import REPOSITORY, TOOLS

IMPORTS = [
    'import { formDialog } from "./components/form-dialog.js";',
    'import { call, submitForm } from "./lib/api.js";',
    'import { startJob } from "./lib/jobs.js";',
]
RIGHT = [
    'call("status");',
    '(await call("add", { text: "x", caller: { change_id: "1" } })).ideas[0].lane;',
    '(await call("show_run", { run: "1" })).tree.length;',
    'startJob("ask", { question: "x" });',
    'submitForm("monitor", { subject: "x", every_days: "7" });',
    'formDialog("", [{ name: "text", label: "" }], (values) => call("journal", { ...values }));',
]
WRONG = [
    'call("stauts");',
    'call("ticket", { id: true });',
    'call("ticket");',
    'call("add", { text: "x", porject: "y" });',
    'call("add", { text: "x", ...{ porject: "y" } });',
    'call("add", { text: "x", caller: { change_id: "1", sorce: "box" } });',
    '(await call("cards")).cards.titel;',
    'startJob("ask", { question: "x", qestion: "x" });',
    'startJob("cards");',
    'submitForm("monitor", { subject: "x", evrey_days: "7" });',
    'formDialog("", [{ name: "txet", label: "" }], (values) => call("persona", { ...values }));',
]


def test_the_generated_types_are_current():
    for path, content in write_page_types.files().items():
        assert path.read_bytes().decode() == content, "Run packaging/generate.py."


def test_tsc_refuses_each_wrong_call_and_no_right_one(tmp_path):
    shutil.copytree(REPOSITORY / "webui", tmp_path / "webui")
    lines = [*IMPORTS, *RIGHT, *WRONG]
    (tmp_path / "webui" / "snippet.js").write_text("\n".join(lines))
    config = {"extends": str(REPOSITORY / "tsconfig.json"), "include": ["webui/snippet.js"]}
    (tmp_path / "tsconfig.json").write_text(json.dumps(config))

    tsc = shutil.which("tsc", path=TOOLS / "node_modules" / ".bin")
    result = subprocess.run(
        [tsc, "-p", "."], cwd=tmp_path, capture_output=True, text=True, check=False
    )

    numbers = re.findall(r"^webui/snippet\.js\((\d+),", result.stdout, re.MULTILINE)
    assert {lines[int(number) - 1] for number in numbers} == set(WRONG), result
