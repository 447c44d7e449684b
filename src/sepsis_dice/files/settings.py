"""Users' YAML files."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from sepsis_dice.errors import InputError


class _Loader(yaml.CSafeLoader):
    """YAML's own loader keeps the last of two equal keys, and says nothing."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise yaml.YAMLError(f"{name} is set twice, in lines {lines[name]} and {line}")
            lines[name] = line
        return super().construct_mapping(node, deep)


def read_settings(path: str | Path) -> dict[str, Any]:
    """The mapping in a YAML file, or one message that names the file and the fault."""
    try:
        settings = yaml.load(Path(path).read_text(encoding="utf-8-sig"), _Loader)
    except OSError as error:
        cause = str(error.strerror)
    except UnicodeDecodeError:
        cause = "it is not in UTF-8. Save it with that encoding"
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"line {line} is no valid YAML ({error.problem}). Indent with spaces, not tabs"
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
    else:
        if isinstance(settings, dict):
            return settings
        cause = "it holds no settings, written as name: value"
    raise InputError(f"Cannot read {path}: {cause}.")
