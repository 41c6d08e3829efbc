"""The command line: python -m tools.book --help."""

import argparse
import sys

from tools.book import ROOT, BookError, answers, blocks, commands, links, pages, record
from tools.book.results import Results


def refresh(only: list[str], write: bool) -> list[str]:
    """Fills the generated blocks, or with `write` off says which pages that would change."""
    results = Results(ROOT)
    problems = []
    for page in pages(ROOT, only):
        name = str(page.relative_to(ROOT))
        text = page.read_text()
        fresh, errors = blocks.fill(text, ROOT, results)
        if write and fresh != text:
            page.write_text(fresh)
        elif fresh != text:
            errors.append("is stale: run `python -m tools.book update`")
        problems += [f"{name}: {error}" for error in errors + links.dead_links(page, ROOT)]
    return problems if only else problems + answers.check(ROOT, pages(ROOT, []))


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tools.book", description=sys.modules[__package__].__doc__
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    for verb, summary in (
        ("update", "write listings and recorded figures into the pages"),
        ("check", "fail on a stale block, a dead link or an answer in sight"),
        ("commands", "run the commands that the pages show"),
    ):
        verbs.add_parser(verb, help=summary).add_argument(
            "pages", nargs="*", help="only the pages whose paths start like this"
        )
    recorder = verbs.add_parser("record", help="run benchmarks and lessons into docs/results.json")
    recorder.add_argument("runs", nargs="*", help="names from the runs.txt files; * matches any")
    recorder.add_argument("--machine", choices=["cpu", "gpu"], help="all runs for such a machine")
    arguments = parser.parse_args()

    try:
        if arguments.verb == "record":
            problems = record.record(ROOT, arguments.runs, arguments.machine)
        elif arguments.verb == "commands":
            problems = commands.run_all(ROOT, arguments.pages)
        else:
            problems = refresh(arguments.pages, write=arguments.verb == "update")
    except BookError as error:
        problems = [str(error)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
