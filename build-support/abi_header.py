"""What the build takes from abi/abi.h."""

import re
from pathlib import Path

_HEADER = (Path(__file__).resolve().parent.parent / "abi/abi.h").read_text("utf-8")
[(_COUNT, _SHIFT)] = re.findall(r"#define AMLA_STACK_SIZE \((\d+)u << (\d+)\)", _HEADER)

STACK_SIZE = int(_COUNT) << int(_SHIFT)
