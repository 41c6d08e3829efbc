"""Lays conversations out with a model's chat template. Stage 06 carries this script in its program.

Standard input is JSON Lines: first "template" and "variables", and then for each conversation its
pairs of role and content, and whether to open an answer. Each gets a line of output, its text as a
JSON string. If the template fails, the status is 2, with the reason on stderr.

A template is a stranger's program. It runs in Jinja2's sandbox, with bounded time and memory, and
with the settings and functions that transformers gives it.
"""

import json
import resource
import signal
import sys
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

MOST_MEMORY = 1 << 30
MOST_SECONDS = 5  # of the CPU, for each conversation. Then SIGPROF ends the script


class Generation(Extension):
    """Some templates put {% generation %} around the answers. It changes no text."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> nodes.Node:
        next(parser.stream)
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))


def raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def tojson(value: object, ensure_ascii: bool = False, **layout: Any) -> str:
    """Jinja2's own would escape the value for HTML, and sort its keys."""
    if unknown := layout.keys() - {"indent", "separators", "sort_keys"}:
        raise TemplateError(f"tojson has no argument {min(unknown)}")
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def sandbox() -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, "jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = tojson
    environment.globals["raise_exception"] = raise_exception
    environment.globals["strftime_now"] = lambda layout: datetime.now().strftime(layout)
    return environment


def main() -> int:
    if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MOST_MEMORY:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    lines = map(json.loads, sys.stdin.buffer)
    model = next(lines)
    try:
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        template = sandbox().from_string(model["template"])
        for pairs, opens_answer in lines:
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            text = template.render(
                model["variables"],
                messages=[{"role": role, "content": content} for role, content in pairs],
                add_generation_prompt=opens_answer,
                tools=None,
                documents=None,
            )
            print(json.dumps(text))
    except Exception as error:  # a template can raise anything
        print(" ".join(str(error).split()) or type(error).__name__, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
