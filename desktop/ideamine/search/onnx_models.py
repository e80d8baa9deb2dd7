"""Opens a model's files with ONNX Runtime and its tokenizer. Both are slow to import."""

import os
from pathlib import Path
from typing import Any


def runtime() -> Any:
    """Returns the module `onnxruntime`."""
    # Its official builds report to Microsoft unless this is set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # First, since onnxruntime would enter it by an inner module, and so deadlock with a thread
    # that is importing it from the top.
    import numpy  # noqa: F401
    import onnxruntime

    return onnxruntime


def options() -> Any:
    """Returns the options for a session that costs little while the app is idle."""
    chosen = runtime().SessionOptions()
    # The caller's thread does all the work, so that nothing spins.
    chosen.intra_op_num_threads = chosen.inter_op_num_threads = 1
    # Or it would hold on to the memory that its longest text took.
    chosen.enable_cpu_mem_arena = False
    chosen.log_severity_level = 4  # Fatal errors only.
    return chosen


def open_session(file: Path, session_options: Any) -> Any:
    """Returns a session that runs the model on the processor."""
    return runtime().InferenceSession(str(file), session_options, ["CPUExecutionProvider"])


def open_tokenizer(folder: Path, max_tokens: int) -> Any:
    """Returns the folder's tokenizer, which cuts a text off at `max_tokens`."""
    import tokenizers

    tokenizers.set_max_threads(1)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.truncation = tokenizers.Truncation(max_tokens)
    tokenizer.padding = None
    return tokenizer.compile()
